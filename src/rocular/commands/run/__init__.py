"""`rocular run`."""
