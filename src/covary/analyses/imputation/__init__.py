"""Multiple imputation by chained equations. An imputed value is always copied from a donor row."""
