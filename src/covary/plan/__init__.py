"""A plan file: one data file, its preparation, and a paper's analyses, run into one report."""
