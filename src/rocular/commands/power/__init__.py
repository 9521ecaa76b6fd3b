"""`rocular power`."""
