"""`rocular.analyze`: the test of a reader study. Start at `function`."""
