"""`rocular thresholds`."""
