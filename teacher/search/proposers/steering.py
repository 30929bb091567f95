"""Formulas that follow the model's slope: all constants at once, and the terms that help most.

The slope says which options the model would have a formula favour. A Gauss-Newton step on the
probes moves the formula that way by a set change in behaviour, whatever its variables' scales.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from teacher.formula import Expression
from teacher.formula.tree import Position, Tree, is_within_limits, replace, size, subtrees
from teacher.search import sums
from teacher.search.behaviour import Behaviour
from teacher.search.proposers.proposer import Parents
from teacher.space import Heuristic
from teacher.storage.records import Candidate

_LITTER = 8  # children of one parent; they share the work of preparing it
_DOUBT = 2.0
_OFFERED, _NEW_TERMS = 50, (0, 0, 1, 1, 2, 3)  # terms to choose from, and how many a child takes
_REACH = 2.5  # the longest step, in a choice's temperature
_RIDGE, _STIFFNESS = 0.03, 0.1
_DROP = 0.02  # the most squared change in behaviour that saving a node may cost
_NUDGE = 1e-4


@dataclass(frozen=True)
class Steered:
    """The proposer that joins `Genetic` where there are formulas. It leaves parameters alone."""

    def propose(self, parents: Parents, count: int, rng: np.random.Generator) -> list[Candidate]:
        """About `count` children, in litters, mostly of the best parents."""
        found = []
        for _ in range(-(-count // _LITTER)):
            place = int(len(parents) * rng.random() ** 3)
            parent, mother = parents[place], (parents.ids[place],)
            if not (names := list(parent.formulas)):
                continue
            # One formula at a time: two long steps seldom both succeed.
            name = names[rng.integers(len(names))]
            slope = parents.slopes(parent)[name]
            for child in steered(parents.behaviours[name], parent[name], slope, _DOUBT, rng):
                found.append(Candidate(Heuristic({**parent, name: child}), "steered", mother))
        return found


def steered(
    behaviour: Behaviour,
    parent: Expression,
    slope: np.ndarray,
    doubt: float,
    rng: np.random.Generator,
) -> list[Expression]:
    """A litter. Each child goes down the slope, plus noise of up to `doubt` times its size."""
    noise = rng.normal(size=(_LITTER, len(slope))) * doubt * rng.random((_LITTER, 1)) ** 2
    with np.errstate(all="ignore"):
        steering = Steering(behaviour, parent.tree, slope + noise * (slope.std() or 1), rng)
        trees = [steering.child(pull, rng) for pull in steering.pulls]
    children = (Expression(parent.formula, tree) for tree in filter(is_within_limits, trees))
    return [child for child in children if child.size <= parent.formula.max_size]


class Steering:
    """One formula's behaviour as a linear function of its knobs.

    The first knobs are its constants, each changed by a share of itself. The others are the weights
    of terms that could be added at one place: to the whole, to a part, or to a factor on a part.
    `pulls` has what each knob gains down each of the slopes.
    """

    def __init__(
        self, behaviour: Behaviour, tree: Tree, slopes: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._behaviour, probes, operators = behaviour, behaviour.probes, behaviour.formula.arities
        self._has_sums = {"+", "-", "*"} <= operators.keys()
        if self._has_sums:
            takes_logs = not behaviour.is_value and "log" in operators and rng.random() < 0.5
            tree = sums.with_weights(
                sums.logarithm(tree) if takes_logs and sums.is_product(tree) else tree
            )
        self._tree, scores, parts = tree, probes.scores(tree), dict(subtrees(tree))

        def effect(position: Position, nudged: Tree) -> np.ndarray:
            return (probes.scores(replace(tree, position, nudged)) - scores) / _NUDGE

        self._constants = {at: c for at, c in parts.items() if isinstance(c, float) and c}
        changes = [effect(at, c * (1 + _NUDGE)) for at, c in self._constants.items()]

        sites = [at for at, part in parts.items() if at and not sums.is_scaffolding(part)]
        self._site = sites[rng.integers(len(sites))] if sites and rng.random() < 0.5 else ()
        self._is_factor = bool(self._site) and rng.random() < 0.5
        odds = rng.random(len(behaviour.terms.trees)) * behaviour.terms.sizes
        self._offer = odds.argsort()[: _OFFERED * self._has_sums]
        through_site = effect(self._site, self._with_term(parts[self._site], _NUDGE))
        changes += list(behaviour.terms.values[self._offer] * through_site)

        rows = np.array(changes).reshape(-1, len(probes))
        self._scales, self._gram, self.pulls = behaviour.linearised(scores, rows, -slopes)
        # For each weight, the nodes that go if it becomes 0.
        self._savings = {
            knob: size(parts[at[:-1]]) + 1
            for knob, (at, constant) in enumerate(self._constants.items())
            if isinstance(constant, sums.Weight)
        }
        self._free = [k for k in range(len(self._constants)) if k not in self._unit(parts)]
        self._gram += _RIDGE * np.eye(len(rows))
        for knob in set(self._free) - self._savings.keys():  # a curve is linear only for so long
            self._gram[knob, knob] += min(_STIFFNESS / self._scales[knob] ** 2, 1e6)

    def child(self, pull: np.ndarray, rng: np.random.Generator) -> Tree:
        free = self._free[:]
        for _ in range(rng.choice(_NEW_TERMS) or not free if len(self._offer) else 0):
            free = list(dict.fromkeys([*free, self._best_term(free, pull)]))
        inverse = np.linalg.inv(self._gram[free][:, free])
        step = inverse @ pull[free]
        shortest = 0.004 if self._behaviour.is_value else 0.08
        step *= _REACH * shortest ** rng.random() / (np.sqrt(step @ pull[free]) or 1)

        # Drop the terms that the other knobs can best make up for (Optimal Brain Surgeon).
        scales, changes = self._scales[free], np.zeros(len(pull))
        savings = np.array([self._savings.get(knob, 0) for knob in free])
        price, dropped = _DROP * rng.random() ** 2, list[int]()
        while True:
            changes[free] = step / scales
            changes[dropped] = -1
            droppable = np.flatnonzero(savings)
            # A weight without any effect has an infinite scale, and goes for nothing.
            left = np.nan_to_num(step + scales, posinf=0)
            losses = (left**2 / inverse.diagonal() / savings)[droppable]
            if not len(droppable) or losses.min() > price:
                tree = self._changed(changes)
                if not len(droppable) or size(tree) <= self._behaviour.formula.max_size:
                    return tree
            k = droppable[losses.argmin()]
            step -= inverse[k] * left[k] / inverse[k, k]
            inverse -= np.outer(inverse[k], inverse[k]) / inverse[k, k]
            savings[k] = 0
            dropped.append(free[k])

    def _unit(self, parts: Mapping[Position, Tree]) -> list[int]:
        """Where the formula's scale means nothing, a strong weight that stays: if possible, a 1."""
        outer = {
            knob: self._scales[knob] * (3 if abs(weight) == 1 else 1)
            for knob, (at, weight) in enumerate(self._constants.items())
            if knob in self._savings and np.isfinite(self._scales[knob])
            if all(sums.is_scaffolding(parts[at[:end]]) for end in range(len(at)))
        }
        strongest = sorted(outer, key=outer.__getitem__)[-1:] or list(self._savings)[:1]
        return [] if self._behaviour.is_value else strongest

    def _best_term(self, free: list[int], pull: np.ndarray) -> int:
        """The knob of the term that gains most for its size, beyond what the free knobs can."""
        gram, first = self._gram, len(self._constants)
        overlap = np.linalg.solve(gram[free][:, free], gram[free, first:])
        novelty = gram.diagonal()[first:] - (overlap * gram[free, first:]).sum(axis=0)
        gains = (pull[first:] - pull[free] @ overlap) ** 2 / novelty.clip(1e-3)
        return first + int((gains / (self._behaviour.terms.sizes[self._offer] + 3)).argmax())

    def _with_term(self, part: Tree, term: Tree) -> Tree:
        return ("*", part, ("+", sums.ONE, term)) if self._is_factor else ("+", part, term)

    def _changed(self, changes: np.ndarray) -> Tree:
        tree, digits = self._tree, 2 + self._behaviour.is_value
        for (position, old), change in zip(self._constants.items(), changes, strict=False):
            is_weight = isinstance(old, sums.Weight)
            factor = 1 + change if is_weight else np.exp(change.clip(-1.5, 1.5))
            tree = replace(tree, position, sums.rounded(old * factor, digits))
        weights = zip(self._offer, changes[len(self._constants) :].tolist(), strict=True)
        if terms := {self._behaviour.terms.trees[term]: w for term, w in weights if w}:
            part = next(part for at, part in subtrees(tree) if at == self._site)
            tree = replace(tree, self._site, self._with_term(part, sums.sum_of(terms, digits)))
        return sums.tidied(tree, digits) if self._has_sums else tree
