"""Heuristics as points, near each other when they should perform alike."""

from collections.abc import Sequence

import numpy as np

from teacher.search.proposers.genetic import parameter_positions
from teacher.search.view import Search
from teacher.space import Categorical, Heuristic


def features(search: Search, heuristics: Sequence[Heuristic]) -> list[np.ndarray]:
    """For each gene, a matrix with a row for each heuristic."""
    space = search.space
    positions, _ = parameter_positions(space, heuristics)
    by_gene = []
    for gene, column in zip(space.parameters.values(), positions.T, strict=True):
        if isinstance(gene, Categorical):
            chosen = (column * len(gene.choices)).astype(int)
            by_gene.append((chosen[:, None] == np.arange(len(gene.choices))) * 0.4)
        else:
            by_gene.append(column[:, None])
    for name, behaviour in search.behaviours.items():
        formulas = (heuristic.get(name, behaviour.formula.default) for heuristic in heuristics)
        by_gene.append(np.array([behaviour.profile(f.tree).features for f in formulas], float))
    return by_gene
