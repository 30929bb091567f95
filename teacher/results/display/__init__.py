"""A study in words and tables, for a terminal, a notebook and the report."""
