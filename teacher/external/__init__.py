"""Other people's programs as problems."""
