"""Studies that learn several heuristics: a portfolio with its rule, or a front."""
