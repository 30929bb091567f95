"""Of two heuristics that do as well, the simpler is preferred. Scores gain these charges."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from teacher.search.behaviour import Behaviour
from teacher.space import Heuristic, Space

# What a formula must earn to be e times as long: so many times the noise in a mean of all the runs.
_LENGTH, _MOST_FOR_LENGTH = 4.0, 0.25
_FEW_RUNS = 5000  # with fewer, terms that fit only noise are common, and the charge rises faster
_DRIFT = 10.0  # times that charge, for an order that is wholly lost on larger inputs
CHANGE = 0.01  # what a parameter must earn to differ from its default


def length_charge(heuristics: Iterable[Heuristic], runs: float = 1) -> np.ndarray:
    """By the logarithm: where many terms have proved their worth, one more is less suspect."""
    logs = [sum(math.log(each.size) for each in h.formulas.values()) for h in heuristics]
    return _rate(runs) * np.array(logs)


def scale_charge(
    behaviours: Mapping[str, Behaviour], heuristics: Iterable[Heuristic], runs: float
) -> np.ndarray:
    """For constants that fit only the sizes seen so far. No run of the search can show that."""
    drifts = [sum(behaviours[n].drift(f.tree) for n, f in h.formulas.items()) for h in heuristics]
    return _DRIFT * _rate(runs) * np.array(drifts)


def _rate(runs: float) -> float:
    return min(_LENGTH * math.sqrt(max(runs, _FEW_RUNS)) / max(runs, 1), _MOST_FOR_LENGTH)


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
