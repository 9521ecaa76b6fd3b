"""`rocular score`."""
