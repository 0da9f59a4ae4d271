"""Arithmetic on arrays. Nothing here knows of columns, models or wording."""
