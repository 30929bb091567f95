"""A study for people to read."""
