"""Sample the inputs that a solver gives a formula, so that formulas can be compared without runs.

A watch is one flat array, because a kernel must be able to fill it: the number of calls so far, the
slot that is due, how many of a decision's best options to keep, and then a slot for each sample
(its length, then its columns).
"""

import numpy as np

SAMPLES = 64
WIDTH = 16  # the most options kept of one decision
_CALLS, _DUE, _BEST, _SLOTS = range(4)

Decisions = list[list[list[float]]]  # decision, option, variable


def new_watch(variables: int, is_choice: bool) -> np.ndarray:
    watch = np.zeros(_SLOTS + SAMPLES * (1 + WIDTH * variables))
    watch[_BEST] = is_choice * WIDTH // 2  # among hundreds, only these are ever in question
    return watch


def is_due(watch: np.ndarray) -> bool:
    """Count a call, and say whether to sample it: a reservoir, in which all are alike likely."""
    calls = watch[_CALLS]
    watch[_CALLS] += 1
    luck = (calls % 2**20 + 1) ** 2 * 0.6180339887498949 % 1  # evenly spread, with no generator
    watch[_DUE] = calls if calls < SAMPLES else luck * (calls + 1)
    return watch[_DUE] < SAMPLES


def sample(watch: np.ndarray, table: np.ndarray, count: int, scores: np.ndarray) -> None:
    """Keep the best of the table's first `count` columns and evenly spaced others, in order."""
    variables = (len(watch) - _SLOTS - SAMPLES) // (SAMPLES * WIDTH)
    slot = _SLOTS + int(watch[_DUE]) * (1 + WIDTH * variables)
    if count == 1 and watch[slot] > 1:  # that was no decision
        return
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
            kept += 1
    watch[slot] = kept


def decisions(watch: np.ndarray) -> Decisions:
    slots = np.nan_to_num(watch[_SLOTS:]).reshape(SAMPLES, -1)
    return [slot[1:].reshape(WIDTH, -1)[: int(slot[0])].tolist() for slot in slots if slot[0]]
