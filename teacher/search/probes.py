"""Inputs like those that the solver gives a formula, on which formulas are tried for nothing."""

from itertools import zip_longest

import numpy as np

from teacher.formula import Formula
from teacher.formula.operators import REDUCTIONS
from teacher.formula.program import BLOCK, encode, lower
from teacher.formula.tree import Tree
from teacher.formula.watching import WIDTH, Decisions

_PROBES = 512
# A decision tells only which option was taken, so it takes many to part two formulas.
_CHOICE_PROBES, _MOST_DECISIONS = 3000, 500
_ENOUGH_PROBES = 64
_HUGE = 1e100  # so that squares and sums do not overflow


class Probes:
    """The options of sampled decisions, or of made-up ones if there are too few.

    Attributes
    ----------
    table
        A row for each variable, and a column for each option.
    decision
        For each option, the number of its decision.
    are_choices
        Whether the solver takes the best of each decision, and does nothing else with the scores.
    """

    def __init__(self, formula: Formula, runs: list[Decisions]) -> None:
        from teacher.formula.interpreter import run_blocks

        self._formula, self._run = formula, run_blocks
        # A solver that scores options one by one does not show which of them compete.
        choices = [[rows for rows in run if len(rows) > 1] for run in runs]
        self.are_choices = formula.use == "choice" and any(choices)
        wanted = _CHOICE_PROBES if self.are_choices else _PROBES
        groups = _groups(choices if self.are_choices else runs, len(formula.variables), wanted)
        self.table = np.ascontiguousarray(np.concatenate(groups).T)
        self.sizes = np.array([len(group) for group in groups])
        self.decision = np.repeat(np.arange(len(groups)), self.sizes)
        self._edges = np.append(0, np.cumsum(self.sizes))
        self.starts = self._edges[:-1]
        self._blocks = np.append(np.arange(0, len(self), BLOCK), len(self))
        # A row for each decision. A short one is filled up with its last option.
        self.options = self.starts[:, None] + np.minimum(np.arange(WIDTH), self.sizes[:, None] - 1)

    def __len__(self) -> int:
        return len(self.decision)

    def scores(self, tree: Tree, is_bounded: bool = True) -> np.ndarray:
        formula = self._formula
        steps = lower(tree, formula.macros)
        is_relative = any(isinstance(step, tuple) and step[0] in REDUCTIONS for step in steps)
        program = encode(
            steps, formula.variables, formula.limits if is_bounded else (-_HUGE, _HUGE)
        )
        scores = self._run(program, self.table, self._edges if is_relative else self._blocks)
        return scores.clip(-_HUGE, _HUGE, out=scores)

    def chosen(self, scores: np.ndarray) -> np.ndarray:
        """The option that each decision takes."""
        return self.starts + scores[self.options].argmax(axis=1)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Less each decision's mean. The options are along the last axis."""
        means = np.add.reduceat(values, self.starts, axis=-1) / self.sizes
        return values - means[..., self.decision]


def _groups_of_run(decisions: Decisions, rng: np.random.Generator) -> list[np.ndarray]:
    singles = [rows[0] for rows in decisions if len(rows) == 1]
    groups = [rows for rows in decisions if len(rows) > 1]
    groups += [singles[start : start + WIDTH] for start in range(0, len(singles), WIDTH)]
    return [np.array(groups[index]).clip(-_HUGE, _HUGE) for index in rng.permutation(len(groups))]


def _groups(runs: list[Decisions], variables: int, wanted: int) -> list[np.ndarray]:
    """About so many inputs, from every run in turn, in groups whose scores the solver compares."""
    rng = np.random.default_rng(0)
    turns = zip_longest(*(_groups_of_run(decisions, rng) for decisions in runs))
    groups = [group for turn in turns for group in turn if group is not None]
    ends = np.cumsum([len(group) for group in groups])
    groups = groups[: max(min(int(ends.searchsorted(wanted)) + 1, _MOST_DECISIONS), 2 * len(runs))]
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
