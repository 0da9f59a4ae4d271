"""Numbers to a Document. All of a report's wording is here."""
