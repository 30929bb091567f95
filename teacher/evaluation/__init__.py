"""Running heuristics on cases: here, in sandboxes, or on a cluster."""
