"""From marks with coordinates to hits and false marks.

Geometry finds which marks touch which lesions (`contacts`), a rule decides which of those
contacts count (`rules`), and the result is an ordinary study (`outcome`).
"""
