"""What formulas do, on inputs like those that the solver gives them. This costs no solver run."""

import hashlib
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from teacher.formula import Expression, Formula
from teacher.formula.tree import Tree, replace, size, subtrees
from teacher.formula.watching import WIDTH, Decisions

PROBES = 512
_ENOUGH_PROBES = 64
_FEATURES = 192


class Profile(NamedTuple):
    identity: bytes  # equal for formulas that the solver could not tell apart
    features: np.ndarray  # near for formulas that behave alike; of length about 1


class Behaviour:
    """Probes one gene's formulas on sampled decisions, or on made-up ones if there are too few."""

    def __init__(self, formula: Formula, runs: list[Decisions]) -> None:
        from teacher.formula.interpreter import evaluate_formula

        self.formula = formula
        self._evaluate = evaluate_formula
        groups = _groups(runs, len(formula.variables))
        self._table = np.ascontiguousarray(np.concatenate(groups).T)
        self._group = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        self._group_size = np.bincount(self._group)
        self._group_start = np.cumsum(self._group_size) - self._group_size
        rng = np.random.default_rng(0)
        self._projection = rng.normal(size=(len(self._group), _FEATURES)).astype(np.float32)
        self._projection /= np.sqrt(self._projection.size)
        self._typical = float(np.median(np.abs(self._scores(formula.default.tree)))) or 1.0
        self.profile = lru_cache(20_000)(self._profile)
        self.spread = lru_cache(20_000)(self._spread)
        self.effect = lru_cache(1000)(self._effect)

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
        scores = np.clip(self._scores(tree), -1e100, 1e100)
        if self.formula.use == "rank":
            scores -= (np.bincount(self._group, scores) / self._group_size)[self._group]
        return scores

    def _scores(self, tree: Tree) -> np.ndarray:
        scores = np.empty(len(self._group))
        self._evaluate(Expression(self.formula, tree).program, self._table, len(scores), scores)
        # Drop the last bits, in which spellings of one formula differ.
        bits = (np.clip(scores, -1e300, 1e300) + 0.0).view(np.int64)
        return ((bits + 2**13) & -(2**14)).view(float)

    def _profile(self, tree: Tree) -> Profile:
        scores = self._scores(tree)
        if self.formula.use == "value":
            return self._summarise(scores, np.arcsinh(np.arcsinh(scores / self._typical)))
        overall = _mid_ranks(scores)
        within = _mid_ranks(self._group * len(scores) + overall) - self._group_start[self._group]
        # Most solvers compare within a decision, but some queue scores across decisions.
        shape = within / self._group_size[self._group] + overall / len(scores) / 4
        return self._summarise(overall, shape * 3)

    def _summarise(self, exact: np.ndarray, shape: np.ndarray) -> Profile:
        identity = hashlib.blake2b(exact.tobytes(), digest_size=12).digest()
        return Profile(identity, shape.astype(np.float32) @ self._projection)

    def _spread(self, tree: Tree) -> float:
        """The size of the formula's effect: what a term added to it must be measured against."""
        return float(np.abs(self.effect(tree)).mean())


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


def _groups_of_run(decisions: Decisions, rng: np.random.Generator) -> list[np.ndarray]:
    singles = [rows[0] for rows in decisions if len(rows) == 1]
    groups = [rows for rows in decisions if len(rows) > 1]
    groups += [singles[start : start + WIDTH] for start in range(0, len(singles), WIDTH)]
    return [np.array(groups[index]) for index in rng.permutation(len(groups))]


def _groups(runs: list[Decisions], variables: int) -> list[np.ndarray]:
    """About PROBES inputs, from every run in turn, in groups whose scores the solver compares."""
    rng = np.random.default_rng(0)
    turns = zip_longest(*(_groups_of_run(decisions, rng) for decisions in runs))
    groups = [group for turn in turns for group in turn if group is not None]
    ends = np.cumsum([len(group) for group in groups])
    groups = groups[: max(int(ends.searchsorted(PROBES)) + 1, 2 * len(runs))]
    if groups and len(seen := np.unique(np.concatenate(groups), axis=0)) >= _ENOUGH_PROBES:
        # A variable that never varied here may do so on other instances, so it must not be lost.
        is_constant = np.ptp(seen, axis=0) == 0
        changes = [rng.lognormal(0, 1, group.shape) * is_constant for group in groups[:2]]
        return groups + [g + c for g, c in zip(groups, changes, strict=False) if c.any()]
    # Small whole numbers give ties and zeros; the others give fractions, magnitudes and signs.
    shape = (WIDTH, variables)
    made_up: list[np.ndarray] = [rng.integers(0, top, shape) for top in (3, 6, 12, 50) * 2]
    made_up += [rng.lognormal(0, width, shape) for width in (0.5, 1, 1, 3) * 2]
    made_up += [rng.normal(0, width, shape) for width in (1, 30)]
    return groups[: max(len(made_up), len(runs))] + [group.astype(float) for group in made_up]
