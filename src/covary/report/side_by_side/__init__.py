"""Several regressions in one table."""
