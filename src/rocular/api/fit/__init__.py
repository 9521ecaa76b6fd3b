"""`rocular.fit`: smooth curves and the search model. Start at `function`."""
