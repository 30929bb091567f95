"""Of two heuristics that do as well, the simpler is preferred. Scores gain these charges."""

import math
from collections.abc import Iterable

import numpy as np

from teacher.space import Heuristic, Space

# What a formula must earn to be e times as long: so many times the noise in a mean of all the runs.
_LENGTH, _MOST_FOR_LENGTH = 4.0, 0.25
_FEW_RUNS = 5000  # with fewer, terms that fit only noise are common, and the charge rises faster
CHANGE = 0.01  # what a parameter must earn to differ from its default


def length_charge(heuristics: Iterable[Heuristic], runs: float = 1) -> np.ndarray:
    """By the logarithm: where many terms have proved their worth, one more is less suspect."""
    logs = [sum(math.log(each.size) for each in h.formulas.values()) for h in heuristics]
    charge = _LENGTH * max(runs, _FEW_RUNS) ** 0.5 / max(runs, 1)
    return min(charge, _MOST_FOR_LENGTH) * np.array(logs)


def changed_parameters(space: Space, heuristic: Heuristic) -> list[str]:
    genes = space.parameters.items()
    return [name for name, gene in genes if heuristic.get(name, gene.default) != gene.default]


def best_by_length(best_first: Iterable[Heuristic], ids: Iterable[int]) -> list[int]:
    """The best, and then each that is the best of all with clearly shorter formulas."""
    found, most = [], np.inf
    for heuristic, number in zip(best_first, ids, strict=True):
        if 0 < heuristic.nodes <= most:
            found.append(number)
            most = 0.75 * heuristic.nodes
    return found
