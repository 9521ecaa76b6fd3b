"""The dichotomous Rasch model: its fitters and their fit statistics."""
