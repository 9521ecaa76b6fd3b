"""From a grid of cells to a tidy table under our column names."""
