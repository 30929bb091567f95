"""Inputs like those that the solver gives a formula, on which formulas are tried for nothing."""

from functools import lru_cache
from itertools import zip_longest

import numpy as np

from teacher.formula import Formula
from teacher.formula.operators import ALONG
from teacher.formula.program import BLOCK, encode, is_relative, lower, reduced
from teacher.formula.rows import sources
from teacher.formula.tree import Tree
from teacher.formula.watching import WIDTH, Decisions, row_of

_PROBES = 512
# A decision tells only which option was taken, so it takes many to part two formulas.
_CHOICE_PROBES, _MOST_DECISIONS = 7000, 900
_ENOUGH_PROBES = 64
_HUGE = 1e100  # so that squares and sums do not overflow
_MADE_UP_COLUMNS = 8


class Probes:
    """The options of sampled decisions, or of made-up ones if there are too few.

    Attributes
    ----------
    table
        A row for each variable, and a column for each option.
    inputs
        The values of each variable, and of each plain reduction of a matrix that tells anything.
    stack
        The matrices. Short rows are filled up with NaN.
    decision
        For each option, the number of its decision.
    run
        For each decision, the number of its run, or -1 if it is made up.
    are_choices
        Whether the solver takes the best of each decision, and does nothing else with the scores.
    """

    def __init__(self, formula: Formula, runs: list[Decisions]) -> None:
        from teacher.formula.interpreter import run_blocks, run_decisions

        self._formula, self._run_blocks, self._run_decisions = formula, run_blocks, run_decisions
        # A solver that scores options one by one does not show which of them compete.
        choices = [[rows for rows in run if len(rows) > 1] for run in runs]
        self.are_choices = formula.use == "choice" and any(choices)
        wanted = _CHOICE_PROBES if self.are_choices else _PROBES
        runs, variables = choices if self.are_choices else runs, len(formula.variables)
        runs, rows = _rows_apart(formula, runs) if formula.matrices else (runs, [])
        numbers, groups = zip(*_groups(runs, variables, wanted), strict=True)
        self.run = np.array(numbers)
        columns = np.concatenate(groups).T
        self.table = np.ascontiguousarray(columns[:variables])
        self.sizes = np.array([len(group) for group in groups])
        self.decision = np.repeat(np.arange(len(groups)), self.sizes)
        self._edges = np.append(0, np.cumsum(self.sizes))
        self.starts = self._edges[:-1]
        self._blocks = np.append(np.arange(0, len(self), BLOCK), len(self))
        # A row for each decision. A short one is filled up with its last option.
        self.options = self.starts[:, None] + np.minimum(np.arange(WIDTH), self.sizes[:, None] - 1)
        self.inputs = dict[Tree, np.ndarray](zip(formula.variables, self.table, strict=True))
        if rows:
            self._take_rows([rows[int(number)] for number in columns[-1]])

    def _take_rows(self, rows: list[list[np.ndarray]]) -> None:
        formula, lengths = self._formula, np.array([list(map(len, own)) for own in rows]).T
        self.stack = np.full((*lengths.shape, lengths.max()), np.nan)
        for matrix, option in np.ndindex(lengths.shape):
            self.stack[matrix, option, : lengths[matrix, option]] = rows[option][matrix]
        self._widths = np.maximum.reduceat(lengths.max(axis=0), self.starts)
        self._shapes = dict(zip(formula.matrices, map(np.ndarray.tobytes, lengths), strict=True))
        # Most of a child's reductions are its parents', and each costs as much as many formulas.
        self._reduction = lru_cache(2000)(lambda tree: self._scores(tree, (-_HUGE, _HUGE)))
        plain = [(name, m) for m in formula.matrices for name in ALONG if name in formula.arities]
        telling = [tree for tree in plain if np.ptp(self._reduction(tree))]
        self.inputs |= {tree: self._reduction(tree) for tree in telling or plain}

    def __len__(self) -> int:
        return len(self.decision)

    def scores(self, tree: Tree, is_bounded: bool = True) -> np.ndarray:
        formula = self._formula
        tree = reduced(tree, formula.macros, formula.matrices)
        return self._scores(tree, formula.limits if is_bounded else (-_HUGE, _HUGE))

    def _scores(self, tree: Tree, bounds: tuple[float, float]) -> np.ndarray:
        formula, table, parts = self._formula, self.table, dict[Tree, str]()
        if formula.matrices and isinstance(tree, tuple):
            tree = (tree[0], *(_with_names(operand, parts) for operand in tree[1:]))
            table = np.vstack([table, *map(self._reduction, parts)])
        steps = lower(tree, formula.macros, formula.matrices)
        program = encode(steps, [*formula.variables, *parts.values()], bounds, formula.matrices)
        if any(matrix in steps for matrix in formula.matrices):
            scores = self._run_decisions(program, table, self._edges, self.stack, self._widths)
        else:
            edges = self._edges if is_relative(steps) else self._blocks
            scores = self._run_blocks(program, table, edges)
        return scores.clip(-_HUGE, _HUGE, out=scores)

    def can_run(self, tree: Tree) -> bool:
        """Whether it combines, entry by entry, only matrices whose rows are equally long."""
        matrices = self._formula.matrices
        if len(matrices) < 2:
            return True
        read = sources(lower(tree, self._formula.macros, matrices), matrices)
        return all(len({self._shapes[matrix] for matrix in each}) < 2 for each in read)

    def chosen(self, scores: np.ndarray) -> np.ndarray:
        """The option that each decision takes."""
        return self.starts + scores[self.options].argmax(axis=1)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Less each decision's mean. The options are along the last axis."""
        means = np.add.reduceat(values, self.starts, axis=-1) / self.sizes
        return values - means[..., self.decision]


def _with_names(tree: Tree, names: dict[Tree, str]) -> Tree:
    """With a new variable in the place of each row reduction."""
    if not isinstance(tree, tuple):
        return tree
    if tree[0] in ALONG:
        return names.setdefault(tree, f"_{len(names)}")
    return (tree[0], *(_with_names(operand, names) for operand in tree[1:]))


def _rows_apart(
    formula: Formula, runs: list[Decisions]
) -> tuple[list[Decisions], list[list[np.ndarray]]]:
    """The runs, with each option's rows replaced by their place in the list that follows."""
    variables, rows = len(formula.variables), list[list[np.ndarray]]()

    def filed(numbers: list[float], own: list[np.ndarray]) -> list[float]:
        rows.append(own)
        return [*numbers, len(rows) - 1]

    runs = [
        [[filed(o[:variables], list(map(row_of, o[variables:]))) for o in each] for each in run]
        for run in runs
    ]
    if len(rows) < _ENOUGH_PROBES:  # of unequal lengths, as the solver's may be
        ends = np.cumsum([variables, *(_MADE_UP_COLUMNS + np.arange(len(formula.matrices)))])
        groups = _made_up(ends[-1], np.random.default_rng(0))
        split = [[np.split(option, ends[:-1]) for option in group] for group in groups]
        runs.append([[filed(list(first), own) for first, *own in group] for group in split])
    return runs, rows


def _groups_of_run(decisions: Decisions, rng: np.random.Generator) -> list[np.ndarray]:
    singles = [rows[0] for rows in decisions if len(rows) == 1]
    groups = [rows for rows in decisions if len(rows) > 1]
    groups += [singles[start : start + WIDTH] for start in range(0, len(singles), WIDTH)]
    return [np.array(groups[index]).clip(-_HUGE, _HUGE) for index in rng.permutation(len(groups))]


def _groups(runs: list[Decisions], variables: int, wanted: int) -> list[tuple[int, np.ndarray]]:
    """About so many inputs, from every run in turn, in groups whose scores the solver compares.

    Each comes with the number of its run.
    """
    rng = np.random.default_rng(0)
    turns = zip_longest(*(_groups_of_run(decisions, rng) for decisions in runs))
    found = [(run, group) for turn in turns for run, group in enumerate(turn) if group is not None]
    ends = np.cumsum([len(group) for _, group in found])
    found = found[: max(min(int(ends.searchsorted(wanted)) + 1, _MOST_DECISIONS), 2 * len(runs))]
    groups = [group for _, group in found]
    if groups and len(seen := np.unique(np.concatenate(groups), axis=0)) >= _ENOUGH_PROBES:
        # A variable that never varied here may do so on other instances, so it must not be lost.
        is_constant = np.ptp(seen, axis=0) == 0
        changes = [rng.lognormal(0, 1, group.shape) * is_constant for group in groups[:2]]
        return found + [(-1, g + c) for g, c in zip(groups, changes, strict=False) if c.any()]
    made_up = [(-1, group) for group in _made_up(variables, rng)]
    return found[: max(len(made_up), len(runs))] + made_up


def _made_up(variables: int, rng: np.random.Generator) -> list[np.ndarray]:
    # Small whole numbers give ties and zeros; the others give fractions, magnitudes and signs.
    shape = (WIDTH, variables)
    made_up: list[np.ndarray] = [rng.integers(0, top, shape) for top in (3, 6, 12, 50) * 2]
    made_up += [rng.lognormal(0, width, shape) for width in (0.5, 1, 1, 3) * 2]
    made_up += [rng.normal(0, width, shape) for width in (1, 30)]
    return [group.astype(float) for group in made_up]
