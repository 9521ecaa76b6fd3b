"""`rocular fit`."""
