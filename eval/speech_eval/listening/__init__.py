"""A blind test of naturalness, by real listeners."""
