"""What formulas do, on inputs like those that the solver gives them. This costs no solver run."""

import hashlib
from collections.abc import Sequence
from copy import copy
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from teacher.formula import Expression, Formula
from teacher.formula.tree import Tree, is_within_limits, replace, subtrees
from teacher.formula.watching import Decisions
from teacher.search.probes import Probes
from teacher.search.sums import ONE, rounded, sum_of, tidied, weighted_terms
from teacher.search.terms import Terms, derived_terms

FEATURES = 128
_WAVENUMBER = 1.2  # of a feature, for each standard deviation of a variable
_DERIVED = 0.8  # the same for all derived terms together, as a share of that
_SMOOTH, _ROUGH = 1.5, 0.1  # the sizes of its wave, and of noise that parts any two behaviours
_SOFTNESS = 0.8  # of a choice, in gaps between its best option and its third
_LEAST_ODDS = 0.03  # an option that is less likely to be chosen is left out of the sums
_POOLED = 30  # in an aspect, all decisions together count as so many of its own
_MOST_GROWTH = 3.0  # of a variable, from the probes to the larger inputs that are imagined


class Profile(NamedTuple):
    identity: bytes  # equal for formulas that the solver could not tell apart
    features: np.ndarray  # near for formulas that behave alike; of length about 1 in each aspect


class Behaviour:
    """One gene's formulas, as the probes show them.

    An aspect is the runs of one subdomain, or of a few. Each has features of its own, since a cost
    in one subdomain does not depend on the decisions in another.
    """

    def __init__(self, formula: Formula, *aspects: list[Decisions]) -> None:
        runs = [run for aspect in aspects for run in aspect]
        self.formula, self.probes = formula, Probes(formula, runs)
        self._weights = _weights(self.probes, list(map(len, aspects)))
        self.no_slope = np.zeros(len(aspects) * FEATURES)
        self.is_value = formula.use == "value"
        self.derived = derived_terms(formula, self.probes)
        self._basis = _basis(self.probes, self.derived, self.is_value)
        self._typical = float(np.median(np.abs(self.probes.scores(formula.default.tree)))) or 1.0
        self.profile = lru_cache(20_000)(self._profile)
        self.spread = lru_cache(20_000)(self._spread)
        self.drift = lru_cache(20_000)(self._drift)
        self._grown = copy(self.probes)
        self._is_scaled = formula.use == "rank" and not formula.matrices
        if self._is_scaled:
            self._grown.table = self.probes.table * _growth(runs, len(formula.variables))[:, None]

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.formula, self.probes, self.derived)

    def simplified(self, expression: Expression) -> Expression:
        """The shortest formula in reach that behaves the same."""
        tree, identity = expression.tree, self.profile(expression.tree).identity
        while True:
            terms = {t: w for t, w in weighted_terms(tree).items() if self.is_value or t != ONE}
            units = [1.0] if self.is_value else [abs(weight) for weight in terms.values() if weight]
            forms = [sum_of({t: w / unit for t, w in terms.items()}, 3) for unit in units]
            forms += [tidied(tree, digits) for digits in (2, 3, 4, 12)] + [self._folded(tree)]
            forms = [*filter(is_within_limits, forms), *prunings(tree)]
            forms = sorted((Expression(self.formula, form).tree for form in forms), key=_length)
            shorter = (form for form in forms if _length(form) < _length(tree))
            same = next((form for form in shorter if self.profile(form).identity == identity), None)
            if same is None:
                return self.formula.parse(str(Expression(self.formula, tree)))
            tree = same

    def _folded(self, tree: Tree) -> Tree:
        """With a number for each part that has no variable."""
        if not isinstance(tree, tuple):
            return tree
        tree = (tree[0], *map(self._folded, tree[1:]))
        is_constant = all(isinstance(operand, float) for operand in tree[1:])
        return rounded(self.probes.scores(tree, is_bounded=False)[0], 12) if is_constant else tree

    def linearised(
        self, scores: np.ndarray, changes: np.ndarray, slopes: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """What small changes to these scores would do; a row of `changes` for each.

        The size of each one's effect on behaviour, and for effects of size 1, their inner products
        and how far they move the features along each of the slopes.
        """
        if self.is_value:
            slope = np.hypot(scores, self._typical) * np.hypot(
                np.arcsinh(scores / self._typical), 1
            )
            effects, basis = changes / (slope * np.sqrt(len(scores))), self._basis
            weights = self._weights[:, self.probes.decision]
        else:
            effects, basis, weights = self._on_soft_choices(scores, changes)
        sizes = np.sqrt(np.einsum("ij,ij->i", effects, effects))
        sizes[~(sizes > 1e-7)] = np.inf
        effects = (effects / sizes[:, None]).astype(np.float32)
        effects[np.isinf(sizes)] = 0
        by_aspect = slopes.astype(np.float32).reshape(-1, FEATURES) @ basis.T
        by_option = (by_aspect.reshape(len(slopes), *weights.shape) * weights).sum(axis=1)
        return sizes, (effects @ effects.T).astype(float), (by_option @ effects.T).astype(float)

    def _on_soft_choices(self, scores: np.ndarray, changes: np.ndarray) -> tuple[np.ndarray, ...]:
        """A hard choice has no slope, so take a softmax; for an order, all options alike."""
        probes = self.probes
        behind = scores[probes.chosen(scores)][probes.decision] - scores
        is_filling = np.diff(probes.options, prepend=-1) == 0
        ordered = np.sort(np.where(is_filling, np.inf, behind[probes.options]))
        gaps = ordered[np.arange(len(ordered)), np.minimum(probes.sizes - 1, 2)]
        usual = np.median(gaps[gaps > 0]) if gaps.any() else behind.mean() or 1.0
        temperature = (_SOFTNESS * (gaps + usual) / 2)[probes.decision]
        odds = np.exp(-behind / temperature * probes.are_choices)
        live = np.flatnonzero(
            odds > _LEAST_ODDS * np.add.reduceat(odds, probes.starts)[probes.decision]
        )
        decision, odds = probes.decision[live], odds[live]
        odds /= np.bincount(decision, odds)[decision]
        effects = np.vstack([behind[live], changes.take(live, axis=1)])
        starts = np.flatnonzero(np.diff(decision, prepend=-1))
        effects -= np.add.reduceat(effects * odds, starts, axis=1).take(decision, axis=1)
        root = np.sqrt(odds / len(starts))
        effects *= root / temperature[live]
        own, effects = effects[0], effects[1:]
        effects -= np.outer(effects @ own / (own @ own or 1), own)  # a change of scale is none
        return effects, self._basis[live], (self._weights[:, decision] * root).astype(np.float32)

    def _profile(self, tree: Tree) -> Profile:
        probes = self.probes
        scores = _without_last_bits(probes.scores(tree))
        if probes.are_choices:
            chosen = probes.chosen(scores)
            features = self._weights @ self._basis.take(chosen, axis=0)
            return Profile(_digest(chosen), features.ravel())
        if self.is_value:
            exact, shape = scores, np.arcsinh(np.arcsinh(scores / self._typical))
        else:
            exact, decision = _mid_ranks(scores), probes.decision
            within = _mid_ranks(decision * len(scores) + exact) - probes.starts[decision]
            # Most solvers compare within a decision, but some queue scores across decisions.
            shape = 3 * (within / probes.sizes[decision] + exact / len(scores) / 4)
        weights = self._weights[:, probes.decision] * shape.astype(np.float32)
        return Profile(_digest(exact), (weights @ self._basis).ravel())

    def _drift(self, tree: Tree) -> float:
        """How much its order changes on larger inputs: 0 for a product, about 1 by chance."""
        if not self._is_scaled:
            return 0.0
        probes = self.probes
        now, then = (_without_last_bits(each.scores(tree)) for each in (probes, self._grown))
        place, later = (np.lexsort((each, probes.decision)).argsort() for each in (now, then))
        return 3 * float(np.mean(abs(place - later) / probes.sizes[probes.decision]))

    def _spread(self, tree: Tree) -> float:
        """The size of the formula's effect: what a term added to it must be measured against."""
        scores = self.probes.scores(tree)
        return float(np.abs(scores if self.is_value else self.probes.centred(scores)).mean())


def prunings(tree: Tree) -> list[Tree]:
    """The tree with one operator replaced by an operand, or by an operand of an operand."""
    found = (
        replace(tree, position, part)
        for position, subtree in subtrees(tree)
        for inner, part in subtrees(subtree)
        if 1 <= len(inner) <= 2
    )
    return list(dict.fromkeys(found))


def _weights(probes: Probes, runs: Sequence[int]) -> np.ndarray:
    """For each aspect, of so many runs, the weight of each decision. Their mean is 1."""
    aspect = np.append(np.repeat(np.arange(len(runs)), runs), -1)[probes.run]
    weights = np.equal.outer(range(len(runs)), aspect) | (aspect < 0)
    weights = weights + _POOLED / len(aspect)
    return (weights / weights.mean(axis=1, keepdims=True)).astype(np.float32)


def _basis(probes: Probes, derived: list[Tree], is_value: bool) -> np.ndarray:
    """Random smooth functions of an option's variables, with a row for each option.

    A formula's features are their means over the options that it favours. To first order its cost
    is linear in those, being the sum of what each choice gains or loses. Raw inputs say little
    of that, so the functions also take the `derived` terms.
    """
    rng, count = np.random.default_rng(0), len(probes)

    def angles(values: list[np.ndarray]) -> np.ndarray:
        normal = ndtri(np.array(list(map(_mid_ranks, values))) / count)
        waves = rng.normal(size=(FEATURES, len(normal))) / np.sqrt(len(normal)) * _WAVENUMBER
        return waves @ normal

    phases = angles(list(probes.inputs.values()))
    if derived:
        phases += _DERIVED * angles([probes.scores(tree, is_bounded=False) for tree in derived])
    basis = np.cos((phases + rng.uniform(0, 2 * np.pi, (FEATURES, 1))).astype(np.float32))
    basis = basis if is_value else probes.centred(basis)
    basis /= np.sqrt((basis**2).sum() / count) or 1
    each = len(probes.sizes) if probes.are_choices else count
    rough = rng.normal(size=basis.shape) / np.sqrt(FEATURES * each) * _ROUGH
    return np.ascontiguousarray((basis / each * _SMOOTH + rough).T, np.float32)


def _growth(runs: list[Decisions], variables: int) -> np.ndarray:
    """A factor for each variable: the main way in which the runs differ in scale, once more."""
    tables = [np.abs(np.concatenate(run)).clip(max=1e100) for run in runs if run]
    if len(tables) < 2:
        return np.ones(variables)
    sizes = np.array([table.mean(axis=0) for table in tables])
    # Flags and shares have no scale.
    has_scale = (sizes > 0).all(axis=0) & (np.concatenate(tables).max(axis=0) > 1)
    logs = np.log(np.where(has_scale, sizes, 1))
    trend = np.linalg.svd(logs - logs.mean(axis=0), full_matrices=False).Vh[0]
    growth = np.ptp(logs @ trend) * trend * np.sign(trend.sum())
    return np.exp(growth / max(1, abs(growth).max() / np.log(_MOST_GROWTH)))


def _without_last_bits(scores: np.ndarray) -> np.ndarray:
    """Spellings of one formula differ in those."""
    return (((scores + 0.0).view(np.int64) + 2**13) & -(2**14)).view(float)


def _digest(values: np.ndarray) -> bytes:
    return hashlib.blake2b(values.tobytes(), digest_size=12).digest()


def _length(tree: Tree) -> tuple[int, int, int]:
    """Of two forms of one size, `2 * a + b` reads better than `a + b + a`; so do fewer digits."""
    nodes = [node for _, node in subtrees(tree)]
    digits = sum(len(str(abs(node))) for node in nodes if isinstance(node, float))
    return len(nodes), sum(isinstance(node, str) for node in nodes), digits


def _mid_ranks(values: np.ndarray) -> np.ndarray:
    """Like `rankdata`, which would make every study import all of scipy.stats."""
    order = values.argsort()
    ordered, ranks = values[order], np.empty(len(values))
    ranks[order] = (ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right")) / 2
    return ranks
