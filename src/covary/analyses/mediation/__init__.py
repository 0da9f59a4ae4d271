"""How much of an exposure's effect on an outcome runs through mediators."""
