"""The local web page: a form made from the API's options, beside the report."""
