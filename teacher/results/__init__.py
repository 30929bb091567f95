"""What a study found: its runs as tables, its verdict, and `Study`."""
