"""Test devices: error rates, Rasch-based ROC curves and hit-rate curves."""
