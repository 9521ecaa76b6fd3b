"""Text, workbooks, Parquet and frames, each as grids of raw cells."""
