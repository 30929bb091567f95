"""What to run next: the methods, their models and proposers, and validation."""
