"""Small formulas that may be added to another as a term, with their values on the probes."""

from itertools import combinations, permutations

import numpy as np

from teacher.formula import Formula
from teacher.formula.operators import ACROSS
from teacher.formula.tree import Tree, size, subtrees
from teacher.search.probes import Probes
from teacher.search.sums import ONE, rounded

_MOST_PAIRS = 200


class Terms:
    """Each variable in several curves, and products, ratios and extremes of two of them."""

    def __init__(self, formula: Formula, probes: Probes) -> None:
        names, singles, divisors = formula.variables, list[Tree]([ONE]), dict[str, Tree]()
        for name, values in zip(names, probes.table, strict=True):
            typical = rounded(np.median(np.abs(values[values != 0])) if values.any() else 1, 1)
            singles += [name, ("*", name, name)]
            singles += [(end, name, knee) for end in ("min", "max") for knee in (typical, 0.0)]
            singles += [("/", name, (scale, name)) for scale in ACROSS]
            singles += [(own, name) for own, arity in formula.arities.items() if arity == 1]
            if values.min() >= 0:
                shifted = ("+", name, rounded(typical / 3, 1))
                divisors[name] = name if values.min() > 0 else shifted
                singles += [("log", shifted), ("/", ONE, divisors[name])]
                singles += [("exp", ("/", name, -typical))]
        signs = ("*", "min", "max")
        pairs: list[Tree] = [(sign, a, b) for a, b in combinations(names, 2) for sign in signs]
        pairs += [("/", a, divisors.get(b, b)) for a, b in permutations(names, 2)]
        pairs = [pairs[i] for i in np.random.default_rng(0).permutation(len(pairs))[:_MOST_PAIRS]]
        self.trees = [t for t in dict.fromkeys(singles + pairs) if _is_allowed(formula, t)]
        self.values = np.array([probes.scores(tree, is_bounded=False) for tree in self.trees])
        self.sizes = np.array(list(map(size, self.trees)))


def _is_allowed(formula: Formula, tree: Tree) -> bool:
    calls = (node for _, node in subtrees(tree) if isinstance(node, tuple))
    return all(formula.arities.get(name) == len(operands) for name, *operands in calls)
