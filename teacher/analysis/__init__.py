"""Questions to ask of a study, of given heuristics, or of results made anywhere."""
