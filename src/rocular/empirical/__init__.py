"""Operating curves, and figures of merit with their leave-one-out values."""
