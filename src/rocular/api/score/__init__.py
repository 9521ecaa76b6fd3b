"""`rocular.score`: marks against lesions. Start at `function`."""
