"""Sample the inputs that a solver gives a formula, so that formulas can be compared without runs.

A watch is one flat array, because a kernel must be able to fill it: a header, and then a slot for
each sample. A slot has the number of options kept and their variables. For each matrix it then has
the length of a row, and those options' rows.
"""

import base64
from typing import Any

import numpy as np

SAMPLES = 64
WIDTH = 16  # the most options kept of one decision
COLUMNS = 512  # the most entries kept of one row
_ENTRIES, _FEWEST_SAMPLES = 20_000, 8  # a run's matrices are stored, so long rows mean few samples
_MATRIX = 1 + WIDTH * COLUMNS
# The calls so far, the slot that is due, how many of a decision's best options to keep, the number
# of variables, a slot's length, and the options that the latest sample kept.
_CALLS, _DUE, _BEST, _VARIABLES, _LENGTH, _KEPT = range(6)
_SLOTS = _KEPT + WIDTH

# Decision, option, input. A variable is a number, and a row is text: see `row_of`.
Decisions = list[list[list[Any]]]


def new_watch(variables: int, is_choice: bool, matrices: int = 0) -> np.ndarray:
    length = 1 + WIDTH * variables + matrices * _MATRIX
    watch = np.zeros(_SLOTS + SAMPLES * length)
    watch[_BEST] = is_choice * WIDTH // 2  # among hundreds, only these are ever in question
    watch[_VARIABLES], watch[_LENGTH] = variables, length
    return watch


def is_due(watch: np.ndarray) -> bool:
    """Count a call, and say whether to sample it: a reservoir, in which all are alike likely."""
    calls = watch[_CALLS]
    watch[_CALLS] += 1
    luck = (calls % 2**20 + 1) ** 2 * 0.6180339887498949 % 1  # evenly spread, with no generator
    watch[_DUE] = calls if calls < SAMPLES else luck * (calls + 1)
    return watch[_DUE] < SAMPLES


def sample(watch: np.ndarray, table: np.ndarray, count: int, scores: np.ndarray) -> int:
    """Keep the best of the table's first `count` columns and evenly spaced others, in order.

    Returns how many were kept.
    """
    variables, slot = int(watch[_VARIABLES]), _SLOTS + int(watch[_DUE]) * int(watch[_LENGTH])
    if count == 1 and watch[slot] > 1:  # that was no decision
        return 0
    best = int(watch[_BEST]) if count > WIDTH else 0
    kept, spaced = 0, min(count, WIDTH) - best
    for column in range(count):
        ahead = other = 0
        while ahead < best and other < count:
            ahead += scores[other] > scores[column] or (
                scores[other] == scores[column] and other < column
            )
            other += 1
        if ahead < best or column * spaced % count < spaced:
            for row in range(variables):
                watch[slot + 1 + kept * variables + row] = table[row, column]
            watch[_KEPT + kept] = column
            kept += 1
    watch[slot] = kept
    return kept


def sample_rows(watch: np.ndarray, matrices: Any, kept: int) -> None:
    """Add the rows of the options that `sample` has just kept."""
    start = _SLOTS + int(watch[_DUE]) * int(watch[_LENGTH]) + 1 + WIDTH * int(watch[_VARIABLES])
    for number in range(len(matrices) if kept else 0):
        matrix, at = matrices[number], start + number * _MATRIX
        if len(matrix) <= watch[_KEPT + kept - 1]:
            raise ValueError("a matrix needs a row for each of the `count` options")
        whole = matrix.shape[1]  # rows that differ in length should still do so when thinned out
        watch[at] = length = whole if whole <= COLUMNS else COLUMNS - whole % 127
        for place in range(kept):
            row = matrix[int(watch[_KEPT + place])]
            for column in range(length):
                watch[at + 1 + place * COLUMNS + column] = row[column * whole // length]


def decisions(watch: np.ndarray) -> Decisions:
    end, found, entries = 1 + WIDTH * int(watch[_VARIABLES]), [], 0
    slots = [slot for slot in watch[_SLOTS:].reshape(SAMPLES, -1) if slot[0]]
    if watch[_LENGTH] > end:  # not all may be kept, and in a short run they are in order of time
        slots = [slots[index] for index in np.random.default_rng(0).permutation(len(slots))]
    for slot in slots:
        options = np.nan_to_num(slot[1:end]).reshape(WIDTH, -1)[: int(slot[0])].tolist()
        for matrix in slot[end:].reshape(-1, _MATRIX):
            with np.errstate(over="ignore"):
                rows = matrix[1:].reshape(WIDTH, COLUMNS)[:, : int(matrix[0])].astype("<f4")
            for option, row in zip(options, rows, strict=False):
                option.append(base64.b64encode(row.tobytes()).decode())
                entries += len(row)
        found.append(options)
        if entries > _ENTRIES and len(found) >= _FEWEST_SAMPLES:
            break
    return found


def row_of(text: str) -> np.ndarray:
    """A sampled row. As a list of numbers it would take four times the room."""
    return np.frombuffer(base64.b64decode(text), "<f4").astype(float)
