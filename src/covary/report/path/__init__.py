"""The report of a path analysis."""
