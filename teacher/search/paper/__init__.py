"""The method of 1995."""
