"""`rocular convert`."""
