"""From SCIP's raw numbers to a choice, in one kernel: numpy's overhead would rival a node's LP."""

from typing import NamedTuple

import numpy as np

from teacher import Program, evaluate_formula, kernel
from teacher_problems.kernels import subroutine
from teacher_problems.scip_branching.variables import (
    BALANCE,
    CANDIDATES,
    CROWDING,
    DOWN,
    FRACTION,
    LOCKS,
    OBJECTIVE,
    PSEUDOCOST,
    SHARE,
    TIGHT,
    UP,
    VARIABLES,
)

NO_PREFERENCE = -1
_LEAST_GAIN = 1e-6  # SCIP's own floor, so that a product still sees the other direction
_TOLERANCE = 1e-6  # SCIP's own, for feasibility


class Matrix(NamedTuple):
    """The LP without its cuts. Row r has the entries from `starts[r]` to before `starts[r + 1]`."""

    objective: np.ndarray
    locks: np.ndarray
    sides: np.ndarray  # each row's lower and upper limit
    starts: np.ndarray
    columns: np.ndarray
    coefficients: np.ndarray


def load_kernel(program: Program) -> None:
    """Have `choose` compiled or read from its cache now, by a call on one column and no rows."""
    zero, index = np.zeros(1), np.zeros(1, np.int64)
    matrix = Matrix(zero, zero, np.empty((0, 2)), index, index, zero)
    choose(program, np.zeros((len(VARIABLES), 1)), matrix, index, zero)


@kernel
def choose(
    program: Program, table: np.ndarray, matrix: Matrix, columns: np.ndarray, solution: np.ndarray
) -> int:
    """Complete the table, and return the candidate with the highest score or NO_PREFERENCE.

    `columns` has each candidate's column. The table comes with the rows that only SCIP knows, DOWN
    and UP as pseudocosts for a unit step, and is zero elsewhere. `solution` has every column's LP
    value, or is empty if the formula reads nothing about rows.
    """
    count = len(columns)
    for candidate, column in enumerate(columns):
        own = table[:, candidate]
        own[BALANCE] = 4 * own[FRACTION] * (1 - own[FRACTION])
        own[DOWN] = max(own[DOWN] * own[FRACTION], _LEAST_GAIN)
        own[UP] = max(own[UP] * (1 - own[FRACTION]), _LEAST_GAIN)
        own[PSEUDOCOST] = np.sqrt(own[DOWN] * own[UP])
        own[OBJECTIVE], own[LOCKS] = abs(matrix.objective[column]), matrix.locks[column]
        own[CANDIDATES] = count
    if len(solution):
        candidate_at = np.full(len(solution), -1)
        for candidate, column in enumerate(columns):
            candidate_at[column] = candidate
        for row in range(len(matrix.sides)):
            if _is_tight(matrix, row, solution):
                _count_row(table, matrix, row, candidate_at)
    for variable in range(DOWN, CROWDING + 1):  # so that no unit or size of a model shows
        _divide_by_mean(table[variable])

    scores = np.empty(count)
    evaluate_formula(program, table, count, scores)
    best, has_preference = 0, False
    for candidate in range(1, count):
        has_preference |= scores[candidate] != scores[0]
        if scores[candidate] > scores[best]:
            best = candidate
    return best if has_preference else NO_PREFERENCE


@subroutine
def _is_tight(matrix: Matrix, row: int, solution: np.ndarray) -> bool:
    activity = 0.0
    for entry in range(matrix.starts[row], matrix.starts[row + 1]):
        activity += matrix.coefficients[entry] * solution[matrix.columns[entry]]
    slack = min(activity - matrix.sides[row, 0], matrix.sides[row, 1] - activity)
    return slack <= _TOLERANCE * max(1.0, abs(activity))


@subroutine
def _count_row(table: np.ndarray, matrix: Matrix, row: int, candidate_at: np.ndarray) -> None:
    """Add a tight row to the variables of the candidates in it."""
    columns = matrix.columns[matrix.starts[row] : matrix.starts[row + 1]]
    members, stake = 0, 0.0
    for column in columns:
        candidate = candidate_at[column]
        if candidate >= 0:
            members += 1
            stake += table[OBJECTIVE, candidate] * table[FRACTION, candidate]
    for column in columns:
        candidate = candidate_at[column]
        if candidate >= 0:
            own_stake = table[OBJECTIVE, candidate] * table[FRACTION, candidate]
            table[TIGHT, candidate] += 1
            table[SHARE, candidate] += 1 / members
            table[CROWDING, candidate] += stake - own_stake


@subroutine
def _divide_by_mean(values: np.ndarray) -> None:
    total = 0.0
    for value in values:
        total += value
    for position, value in enumerate(values):
        values[position] = value / total * len(values) if total else 1.0
