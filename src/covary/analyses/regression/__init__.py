"""Regression, from a formula to its estimates, checks and predictions."""
