"""Simulated studies, and the runner that repeats them."""
