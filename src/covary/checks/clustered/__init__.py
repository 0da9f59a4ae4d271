"""The checks of models for clustered rows. Each gives None for a fit that it does not concern."""
