"""From a table of costs to the heuristics that are worth having, and the rule that chooses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from teacher.stats.comparison import Estimate, estimate
from teacher.stats.rule import Rule
from teacher.stats.trees import Ranks, Trees, forest, small_tree

_FOLDS = 5
_FOREST_INSTANCES = 80  # with fewer, noise alone leaves in doubt a tree that is as good
_LEAVES = (2, 3, 4, 6, 8, 12)
_TREES, _TRIAL_TREES = 200, 30
_SLIGHT, _READABLE = 0.02, 0.1  # the share of the gain that a tree may lose to a tree; a forest
_DOUBT = 1.5  # standard errors, in favour of a forest
_SURE = 2.0  # standard errors, by which choosing must beat the best single heuristic
_LIKELY, _INFORMED = 1.0, 4.0  # the same if it beats blind choices by the second number
_PAYS = 0.01, 0.002  # the share of the gain that a member must bring; the same in a forest


class Costs(NamedTuple):
    """A row for each instance and a column for each heuristic. Subdomains are on one scale."""

    costs: np.ndarray
    weights: np.ndarray
    known: Sequence[Mapping[str, float]] | Sequence[str]  # each one's features, or its subdomain
    is_typical: np.ndarray | bool = True  # False for one that was chosen for being near a border

    def mean(self, choices: np.ndarray | int) -> float:
        return np.average(self._of(choices), weights=self.weights)

    def gain(self, choices: np.ndarray | int, over: np.ndarray | int) -> Estimate:
        return estimate(self._of(over) - self._of(choices), None, self.weights)

    def _of(self, choices: np.ndarray | int) -> np.ndarray:
        return self.costs[np.arange(len(self.costs)), choices]


class Selection(NamedTuple):
    """`members` are columns. Without a rule, none chooses among them."""

    members: list[int]
    rule: Rule | None = None


def complementary(table: Costs, most: int) -> list[int]:
    """The best column, and then each that adds the most to those before it, given an oracle."""
    members, best = list[int](), np.full((len(table.costs), 1), np.inf)
    while len(members) < most:
        column = int((table.weights @ np.minimum(best, table.costs)).argmin())
        if not (table.costs[:, [column]] < best).any():
            break
        members.append(column)
        best = np.minimum(best, table.costs[:, [column]])
    return members


def select(table: Costs, most: int, least_gain: float = 0.0, readable: bool = False) -> Selection:
    """Up to `most` members and the simplest rule that is as good as any, by cross-validation.

    One member is left unless choosing gains `least_gain`, and more than noise. With `readable`, no
    forest is tried.
    """
    columns = complementary(table, table.costs.shape[1])
    table = table._replace(costs=table.costs[:, columns])
    if len(columns) < 2 or len(table.costs) < _FOLDS:
        return Selection(columns[:1])
    learners = _learners(table, readable)
    # With nothing to choose by, the members can still be run side by side.
    guesses = [_held_out(table, each) for each in learners] or [table.costs]
    forests = [each.is_forest for each in learners] or [False]
    options = [_worth_having(table, *each, most) for each in zip(guesses, forests, strict=True)]
    choices = list(map(_choices, guesses, options))
    simplest = _simplest(table, choices, has_forest=forests[-1])
    gain, members = table.gain(choices[simplest], 0), options[simplest]
    errors = _LIKELY if learners and _is_informed(table, choices[simplest]) else _SURE
    if gain.mean <= max(least_gain, errors * gain.error):
        return Selection(columns[:1])
    rule = learners[simplest].rule(table.costs[:, members]) if learners else None
    if rule and not (rule.nodes or len(set(rule.subdomains.values())) > 1):
        return Selection(columns[:1])
    return Selection([columns[member] for member in members], rule)


def border_gaps(rule: Rule, instances: Sequence[Mapping[str, float]]) -> np.ndarray:
    """From each to the nearest that gets another member, in ranks of the rule's features."""
    ranks, choices = Ranks(instances), np.array(list(map(rule.choose, instances)))
    points = ranks.table[:, np.isin(ranks.names, rule.features)]
    others = (points[choices != own] for own in choices)
    gaps = (abs(far - point).sum(axis=1) for point, far in zip(points, others, strict=True))
    return np.array([own.min(initial=np.inf) for own in gaps])


class _BySubdomain(NamedTuple):
    table: Costs
    is_forest: bool = False

    def predict(self, costs: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        homes, weights = np.array(self.table.known), self.table.weights
        return (homes[test, None] == homes[train]) * weights[train] @ costs[train]

    def rule(self, costs: np.ndarray) -> Rule:
        every = np.arange(len(costs))
        choices = self.predict(costs, every, every).argmin(axis=1).tolist()
        homes = dict(zip(map(str, self.table.known), choices, strict=True))
        return Rule(subdomains=homes, fallback=int((self.table.weights @ costs).argmin()))


class _ByFeatures(NamedTuple):
    table: Costs
    ranks: Ranks
    grow: Callable[..., Trees]
    trial_size: int
    size: int

    @property
    def is_forest(self) -> bool:
        return self.grow is forest

    def predict(self, costs: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        ranks, weights = self.ranks.table, self.table.weights
        trees = self.grow(self.trial_size, ranks[train], costs[train], weights[train])
        return trees.predict(ranks[test])

    def rule(self, costs: np.ndarray) -> Rule:
        ranks, weights = self.ranks.table, self.table.weights
        rule = self.grow(self.size, ranks, costs, weights).as_rule(self.ranks)
        is_blank = (ranks[:, np.isin(self.ranks.names, rule.features)] < 0).all(axis=1)
        alike = weights * (is_blank if is_blank.any() else self.table.is_typical)
        return replace(rule, fallback=int((alike @ costs).argmin()))


def _learners(table: Costs, readable: bool) -> Sequence[_BySubdomain | _ByFeatures]:
    """The simplest first."""
    if isinstance(table.known[0], str):
        return [_BySubdomain(table)] * (len(set(table.known)) > 1)
    ranks = Ranks(table.known)  # type: ignore[arg-type]
    models: list[Any] = [(small_tree, leaves, leaves) for leaves in _LEAVES]
    models += (
        [] if readable or len(table.costs) < _FOREST_INSTANCES else [(forest, _TRIAL_TREES, _TREES)]
    )
    return [_ByFeatures(table, ranks, *each) for each in models if ranks.names]


def _held_out(table: Costs, learner: _BySubdomain | _ByFeatures) -> np.ndarray:
    """Each instance's losses, as they are predicted from the other instances."""
    guess, rows = np.empty(table.costs.shape), np.arange(len(table.costs))
    for is_held in rows % _FOLDS == np.arange(_FOLDS)[:, None]:
        guess[is_held] = learner.predict(table.costs, rows[~is_held], rows[is_held])
    return guess


def _choices(guess: np.ndarray, members: list[int]) -> np.ndarray:
    return np.array(members)[guess[:, members].argmin(axis=1)]


def _is_informed(table: Costs, choices: np.ndarray) -> bool:
    """Whether they plainly beat choosing the same members as often, but at random.

    In a short race, one costly miss at a border can hide the gain over the best single heuristic.
    """
    shares = np.bincount(choices, table.weights, table.costs.shape[1]) / table.weights.sum()
    gain = table._replace(costs=np.c_[table.costs, table.costs @ shares]).gain(choices, -1)
    return gain.mean > _INFORMED * gain.error


def _simplest(table: Costs, choices: list[np.ndarray], has_forest: bool) -> int:
    """The first that is within noise of the best.

    But the best of several trees is flattered, so it must be shown to lose little to a forest.
    """
    readable = choices[: len(choices) - has_forest]
    best = min(readable, key=table.mean)
    whole = max(table.gain(best, 0).mean, 0)
    losses = (table.gain(best, own) for own in readable)
    first = next(n for n, x in enumerate(losses) if x.mean <= min(x.error, _SLIGHT * whole) + 1e-12)
    loss = table.gain(choices[-1], readable[first])
    is_kept = not has_forest or loss.mean + _DOUBT * loss.error <= _READABLE * whole
    return first if is_kept else len(readable)


def _worth_having(table: Costs, guess: np.ndarray, is_forest: bool, most: int) -> list[int]:
    """Drop the member that is missed the least, while there are too many or it pays only by luck.

    A forest's own predictions judge that: its members' worth may lie in too few instances to see.
    """
    judge = table._replace(costs=guess) if is_forest else table
    members = list(range(guess.shape[1]))
    while len(members) > 1:
        now = _choices(guess, members)
        fewer = ([other for other in members if other != member] for member in members)
        worths = [judge.gain(now, _choices(guess, others)) for others in fewer]
        least, whole = min(worths), max(judge.gain(now, 0).mean, 0)
        is_paying = least.mean > _PAYS[is_forest] * whole + least.error * (not is_forest)
        if is_paying and len(members) <= most:
            break
        del members[worths.index(least)]
    return members
