"""The report on correlations."""
