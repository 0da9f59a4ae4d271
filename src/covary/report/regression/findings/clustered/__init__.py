"""The wording of the checks in covary.checks.clustered."""
