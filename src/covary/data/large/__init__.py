"""Files that are read in partitions, because the whole may not fit in memory."""
