"""The report of a mediation analysis."""
