"""`rocular agreement`."""
