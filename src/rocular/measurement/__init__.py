"""Rasch measurement: the fit, Rasch-based ROC analysis, hit-rate curves and decision risks."""
