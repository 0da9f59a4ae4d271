"""Path analysis: several linear equations over observed variables."""
