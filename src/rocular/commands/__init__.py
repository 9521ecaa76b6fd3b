"""One package for each command: its `spec`, `run`, `result`, `text` and `charts`."""
