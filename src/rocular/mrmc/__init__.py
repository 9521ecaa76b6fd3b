"""Multi-reader, multi-case analysis: covariances, contrasts, the test, and power."""
