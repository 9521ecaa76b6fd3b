"""`rocular curve`."""
