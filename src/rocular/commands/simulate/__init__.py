"""`rocular simulate`."""
