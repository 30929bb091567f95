"""The four steps: evolve, verify, generalize, validate."""
