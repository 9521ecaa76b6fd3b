"""`rocular.power`: the planning of a study. Start at `function`."""
