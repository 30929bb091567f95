"""Of two heuristics that do as well, the simpler is preferred. Scores gain these charges."""

from collections.abc import Iterable

import numpy as np

from teacher.formula import Expression
from teacher.space import Heuristic, Space

NODE = 0.015  # the score that a node of a formula must earn
CHANGE = 0.01  # and a parameter that differs from its default
_READABLE, _SURCHARGE = 9, 3  # past so many nodes, each must earn so many times that on top


def length_charge(heuristics: Iterable[Heuristic]) -> np.ndarray:
    return NODE * np.array([sum(map(_charged_nodes, h.formulas.values())) for h in heuristics])


def changed_parameters(space: Space, heuristic: Heuristic) -> list[str]:
    genes = space.parameters.items()
    return [name for name, gene in genes if heuristic.get(name, gene.default) != gene.default]


def _charged_nodes(expression: Expression) -> int:
    """Noise grows a formula by a term at a time, so nodes past a readable size cost more."""
    readable = max(_READABLE, expression.formula.default.size)
    return expression.size + _SURCHARGE * max(0, expression.size - readable)
