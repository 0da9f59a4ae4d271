"""The report of a principal component or factor analysis."""
