"""Design to Fit: one file for each model."""
