"""Files and frames to data, and back. Start at `registry`."""
