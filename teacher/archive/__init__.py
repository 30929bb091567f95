"""Everything that a study records, as plain data in SQLite."""
