"""Causal diagrams: their text, the roles of their variables, and what to adjust for."""
