"""`rocular demo`."""
