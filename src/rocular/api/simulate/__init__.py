"""`rocular.simulate`: one simulated study. Start at `function`."""
