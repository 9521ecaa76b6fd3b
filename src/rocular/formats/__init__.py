"""Files and data frames to validated data, and back."""
