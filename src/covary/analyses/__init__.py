"""Whole analyses, from a Dataset to their numbers."""
