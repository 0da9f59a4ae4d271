"""Fit to Finding: one file for each check. The wording is in covary.report."""
