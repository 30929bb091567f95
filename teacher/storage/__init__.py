"""A study's SQLite file: its records, reading it and writing it."""
