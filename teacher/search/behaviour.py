"""What formulas do, on inputs like those that the solver gives them. This costs no solver run."""

import hashlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from teacher.formula import Expression, Formula
from teacher.formula.tree import Tree, replace, size, subtrees
from teacher.formula.watching import Decisions
from teacher.search.probes import Probes

_FEATURES = 192


class Profile(NamedTuple):
    identity: bytes  # equal for formulas that the solver could not tell apart
    features: np.ndarray  # near for formulas that behave alike; of length about 1


class Behaviour:
    """Probes one gene's formulas on sampled decisions, or on made-up ones if there are too few."""

    def __init__(self, formula: Formula, runs: list[Decisions]) -> None:
        self.formula, self.probes = formula, Probes(formula, runs)
        self.basis = (
            np.random.default_rng(0).normal(size=(len(self.probes), _FEATURES)).astype(np.float32)
        )
        self.basis /= np.sqrt(
            _FEATURES * (len(self.probes.sizes) if self.probes.are_choices else len(self.probes))
        )
        self._typical = float(np.median(np.abs(self.probes.scores(formula.default.tree)))) or 1.0
        self.profile = lru_cache(20_000)(self._profile)
        self.spread = lru_cache(20_000)(self._spread)
        self.effect = lru_cache(300)(self._effect)

    def simplified(self, expression: Expression) -> Expression:
        """The shortest formula in reach that behaves the same: by sympy, and by pruning."""
        from teacher.formula.symbolic import rewritings

        tree, identity = expression.tree, self.profile(expression.tree).identity
        while True:
            forms = sorted([*rewritings(tree), *prunings(tree)], key=_length)
            shorter = (form for form in forms if _length(form) < _length(tree))
            same = next((form for form in shorter if self.profile(form).identity == identity), None)
            if same is None:
                return self.formula.parse(str(Expression(self.formula, tree)))
            tree = same

    def _effect(self, tree: Tree) -> np.ndarray:
        """The scores on the probes; if only their order matters, less each decision's mean."""
        scores = self.probes.scores(tree)
        return scores if self.formula.use == "value" else self.probes.centred(scores)

    def _profile(self, tree: Tree) -> Profile:
        probes = self.probes
        # Drop the last bits, in which spellings of one formula differ.
        scores = (((probes.scores(tree) + 0.0).view(np.int64) + 2**13) & -(2**14)).view(float)
        if probes.are_choices:
            chosen = probes.chosen(scores)
            return Profile(_digest(chosen), self.basis.take(chosen, axis=0).sum(axis=0))
        if self.formula.use == "value":
            exact, shape = scores, np.arcsinh(np.arcsinh(scores / self._typical))
        else:
            exact, decision = _mid_ranks(scores), probes.decision
            within = _mid_ranks(decision * len(scores) + exact) - probes.starts[decision]
            # Most solvers compare within a decision, but some queue scores across decisions.
            shape = 3 * (within / probes.sizes[decision] + exact / len(scores) / 4)
        return Profile(_digest(exact), shape.astype(np.float32) @ self.basis)

    def _spread(self, tree: Tree) -> float:
        """The size of the formula's effect: what a term added to it must be measured against."""
        return float(np.abs(self.effect(tree)).mean())


def _digest(values: np.ndarray) -> bytes:
    return hashlib.blake2b(values.tobytes(), digest_size=12).digest()


def _length(tree: Tree) -> tuple[int, int]:
    """Of two forms of one size, `2 * a + b` reads better than `a + b + a`."""
    return size(tree), sum(isinstance(node, str) for _, node in subtrees(tree))


def _mid_ranks(values: np.ndarray) -> np.ndarray:
    """Like `rankdata`, which would make every study import all of scipy.stats."""
    order = values.argsort()
    ordered, ranks = values[order], np.empty(len(values))
    ranks[order] = (ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right")) / 2
    return ranks


def prunings(tree: Tree) -> list[Tree]:
    """The tree with one operator replaced by one of its operands."""
    return [
        replace(tree, position, operand)
        for position, subtree in subtrees(tree)
        if isinstance(subtree, tuple)
        for operand in subtree[1:]
    ]
