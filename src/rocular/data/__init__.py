"""Validated, immutable, integer-coded data."""
