"""`rocular monte-carlo`."""
