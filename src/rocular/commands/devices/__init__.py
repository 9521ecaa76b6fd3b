"""`rocular devices`."""
