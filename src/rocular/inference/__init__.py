"""From figures of merit to covariances, tests and intervals."""
