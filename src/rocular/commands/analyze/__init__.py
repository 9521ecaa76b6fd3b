"""`rocular analyze`."""
