"""Small formulas that may be added to another as a term, with their values on the probes."""

from itertools import combinations, permutations

import numpy as np

from teacher.formula import Formula
from teacher.formula.operators import ACROSS, ALONG, COMPARISONS
from teacher.formula.tree import Tree, size, subtrees
from teacher.search.probes import Probes
from teacher.search.sums import ONE, rounded

_MOST_PAIRS, _MOST_OVER_ROWS = 200, 200
ORDERINGS = COMPARISONS[:4]
_THRESHOLDS = (0, 0.02, 0.05, 0.12, 0.2, 0.35, 0.5, 0.65, 0.8, 0.88, 0.95, 0.98, 1)


class Terms:
    """Each variable in several curves, and products, ratios and extremes of two of them.

    A plain reduction of a matrix counts as a variable.
    """

    def __init__(self, formula: Formula, probes: Probes, derived: list[Tree]) -> None:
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
        distances: list[Tree] = [("abs", ("-", a, b)) for a, b in combinations(names, 2)]
        pairs = _some(pairs, _MOST_PAIRS) + _some(distances, _MOST_PAIRS // 4)
        trees = dict.fromkeys(singles + pairs + derived)
        self.trees = [tree for tree in trees if _is_allowed(formula, tree)]
        self.values = np.array([probes.scores(tree, is_bounded=False) for tree in self.trees])
        self.sizes = np.array(list(map(size, self.trees)))


def derived_terms(formula: Formula, probes: Probes) -> list[Tree]:
    """The terms that no small change leads to: reductions of matrices, and tests of thresholds."""
    return _over_rows(formula, probes) + _steps(formula, probes)


def _over_rows(formula: Formula, probes: Probes) -> list[Tree]:
    """Reductions of a matrix in a curve, against its columns, or with another input."""
    inner: list[Tree] = []
    for number, name in enumerate(formula.matrices):
        entries = probes.stack[number][np.isfinite(probes.stack[number])]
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
        inner += [("abs", ("-", a, b))] * (a < b)
    trees: list[Tree] = [(reduction, tree) for tree in inner for reduction in ALONG]
    trees = [tree for tree in trees if _is_allowed(formula, tree) and probes.can_run(tree)]
    return _some(trees, _MOST_OVER_ROWS)


def _steps(formula: Formula, probes: Probes) -> list[Tree]:
    """Tests of an input, or of the default's score, against thresholds."""
    steps: list[Tree] = []
    for sign in [sign for sign in ORDERINGS if sign in formula.arities][:1]:
        for tree in dict.fromkeys([*probes.inputs, formula.default.tree]):
            values = np.unique(probes.scores(tree, is_bounded=False))
            middles = (values[1:] + values[:-1]) / 2
            knees = np.quantile(middles, _THRESHOLDS, method="nearest") if len(middles) else ()
            steps += [(sign, tree, rounded(knee, 3)) for knee in knees]
    return _some(steps, _MOST_PAIRS)


def _curves(formula: Formula) -> list[str]:
    return [name for name, arity in formula.arities.items() if arity == 1 and name not in ALONG]


def _typical(values: np.ndarray) -> float:
    return rounded(np.median(np.abs(values[values != 0])) if values.any() else 1, 1)


def _some(trees: list[Tree], most: int) -> list[Tree]:
    return [trees[index] for index in np.random.default_rng(0).permutation(len(trees))[:most]]


def _is_allowed(formula: Formula, tree: Tree) -> bool:
    calls = (node for _, node in subtrees(tree) if isinstance(node, tuple))
    return all(formula.arities.get(name) == len(operands) for name, *operands in calls)
