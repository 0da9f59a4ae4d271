"""Correlation of one pair of columns or of many: plain, partial or clustered."""
