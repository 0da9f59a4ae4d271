"""Run a function over blocks of rows, on every core."""
