"""Models for rows that share a patient or a group: mixed models, GEE and cluster-robust errors."""
