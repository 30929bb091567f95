"""Heuristics as points, near each other when they should perform alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from teacher.search.behaviour import Behaviour
from teacher.space import Categorical, Heuristic, Space

_CHOICE = 0.4  # two choices are then as far apart as numbers that differ by 0.57 of their range


def encode(
    space: Space, behaviours: Mapping[str, Behaviour], heuristics: Sequence[Heuristic]
) -> tuple[np.ndarray, np.ndarray]:
    """A row for each heuristic, and for each column the gene that it is about."""
    positions, is_active = parameter_positions(space, heuristics)
    by_gene = []
    for index, gene in enumerate(space.parameters.values()):
        column = positions[:, index, None]
        if isinstance(gene, Categorical):
            is_chosen = (column * len(gene.choices)).astype(int) == np.arange(len(gene.choices))
            by_gene.append(is_chosen * is_active[:, index, None] * _CHOICE)
        else:
            by_gene.append(column)
    for name, behaviour in behaviours.items():
        formulas = (heuristic.get(name, behaviour.formula.default) for heuristic in heuristics)
        by_gene.append(np.array([behaviour.profile(f.tree).features for f in formulas]))
    genes = np.repeat(np.arange(len(by_gene)), [columns.shape[1] for columns in by_gene])
    return np.hstack(by_gene, dtype=np.float32), genes


def parameter_positions(space: Space, heuristics: Sequence[Heuristic]) -> tuple[np.ndarray, ...]:
    """Each heuristic's positions from 0 to 1 (the default's where inactive), and what is active."""
    # Only what is active is looked at, since most of a large space is not.
    found: dict[str, tuple[list[int], list[Any]]] = {name: ([], []) for name in space}
    for row, heuristic in enumerate(heuristics):
        for name, value in heuristic.items():
            rows, values = found[name]
            rows.append(row)
            values.append(value)
    positions = np.empty((len(space.parameters), len(heuristics)))
    is_active = np.zeros(positions.shape, bool)
    for column, (name, gene) in enumerate(space.parameters.items()):
        rows, values = found[name]
        known = gene.positions_of([gene.default, *values])
        positions[column] = known[0]
        if rows:
            positions[column, rows], is_active[column, rows] = known[1:], True
    return positions.T.copy(), is_active.T.copy()
