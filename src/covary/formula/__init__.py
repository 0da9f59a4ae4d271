"""Formula text to terms, and terms to a Design that gives blocks of rows."""
