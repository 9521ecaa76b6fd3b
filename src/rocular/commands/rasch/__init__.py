"""`rocular rasch`."""
