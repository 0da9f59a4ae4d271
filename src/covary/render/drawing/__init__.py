"""Charts, laid out in points and drawn with Matplotlib."""
