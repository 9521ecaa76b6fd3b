"""Estimates, intervals and resampling: what every method shares."""
