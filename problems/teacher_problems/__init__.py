"""Applications of teacher, written against its public names only."""
