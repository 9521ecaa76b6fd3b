"""From tables to data, and back: ratings, marks, panels, responses and places."""
