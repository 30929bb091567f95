"""Restarts of randomized heuristics."""
