"""Principal components and exploratory factor analysis."""
