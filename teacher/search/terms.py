"""Small formulas that may be added to another as a term, with their values on the probes."""

from itertools import combinations, permutations

import numpy as np

from teacher.formula import Formula
from teacher.formula.operators import ACROSS, ALONG
from teacher.formula.tree import Tree, size, subtrees
from teacher.search.probes import Probes
from teacher.search.sums import ONE, rounded

_MOST_PAIRS, _MOST_OVER_ROWS = 200, 200


class Terms:
    """Each variable in several curves, and products, ratios and extremes of two of them.

    A plain reduction of a matrix counts as a variable. `over_rows` are the other reductions.
    """

    def __init__(self, formula: Formula, probes: Probes) -> None:
        names, singles, divisors = list(probes.inputs), list[Tree]([ONE]), dict[Tree, Tree]()
        for name, values in probes.inputs.items():
            typical = _typical(values)
            singles += [name, ("*", name, name)]
            singles += [(end, name, knee) for end in ("min", "max") for knee in (typical, 0.0)]
            singles += [("/", name, (scale, name)) for scale in ACROSS]
            singles += [(own, name) for own in _curves(formula)]
            if values.min() >= 0:
                shifted = ("+", name, rounded(typical / 3, 1))
                divisors[name] = name if values.min() > 0 else shifted
                singles += [("log", shifted), ("/", ONE, divisors[name])]
                singles += [("exp", ("/", name, -typical))]
        signs = ("*", "min", "max")
        pairs: list[Tree] = [(sign, a, b) for a, b in combinations(names, 2) for sign in signs]
        pairs += [("/", a, divisors.get(b, b)) for a, b in permutations(names, 2)]
        self.over_rows = _over_rows(formula, probes) if formula.matrices else []
        trees = dict.fromkeys(singles + _some(pairs, _MOST_PAIRS) + self.over_rows)
        self.trees = [tree for tree in trees if _is_allowed(formula, tree)]
        self.values = np.array([probes.scores(tree, is_bounded=False) for tree in self.trees])
        self.sizes = np.array(list(map(size, self.trees)))


def _over_rows(formula: Formula, probes: Probes) -> list[Tree]:
    """Reductions of a matrix in a curve, against its columns, or with another input."""
    inner: list[Tree] = []
    for name, entries in zip(formula.matrices, probes.stack, strict=True):
        entries = entries[np.isfinite(entries)]
        typical = _typical(entries)
        own: list[Tree] = [name]
        if len(np.unique(entries)) > 2:  # any curve through two points is a line
            small = rounded(typical / 3, 1)
            own += [("*", name, name), *((curve, name) for curve in _curves(formula))]
            own += [(end, name, knee) for end in ("min", "max") for knee in (typical, small)]
            own += [("/", ONE, ("+", name, small)), ("exp", ("/", name, -small))]
            own += [("/", ONE, name), ("<", name, small)]
        own += [(sign, name, (scale, name)) for sign in "-/" for scale in ("mean", "least", "most")]
        own += [("*", name, ("mean", name))]
        inner += own + [(end, name, v) for end in ("min", "max") for v in formula.variables]
    for a, b in permutations(formula.matrices, 2):
        inner += [("/", a, b), ("-", a, b), ("max", ("-", a, b), 0.0)]
        inner += [(sign, a, b) for sign in ("*", "+", "min", "max") if a < b]
    trees: list[Tree] = [(reduction, tree) for tree in inner for reduction in ALONG]
    trees = [tree for tree in trees if _is_allowed(formula, tree) and probes.can_run(tree)]
    return _some(trees, _MOST_OVER_ROWS)


def _curves(formula: Formula) -> list[str]:
    return [name for name, arity in formula.arities.items() if arity == 1 and name not in ALONG]


def _typical(values: np.ndarray) -> float:
    return rounded(np.median(np.abs(values[values != 0])) if values.any() else 1, 1)


def _some(trees: list[Tree], most: int) -> list[Tree]:
    return [trees[index] for index in np.random.default_rng(0).permutation(len(trees))[:most]]


def _is_allowed(formula: Formula, tree: Tree) -> bool:
    calls = (node for _, node in subtrees(tree) if isinstance(node, tuple))
    return all(formula.arities.get(name) == len(operands) for name, *operands in calls)
