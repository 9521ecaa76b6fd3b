"""`rocular.monte_carlo`: many simulated studies, each tested. Start at `function`."""
