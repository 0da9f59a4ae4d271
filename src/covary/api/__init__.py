"""The public functions, and results that print and save themselves."""
