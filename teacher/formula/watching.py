"""Sample the inputs that a solver gives a formula, so that formulas can be compared without runs.

A watch is one flat array, because a kernel must be able to fill it: the number of calls so far,
the number of samples taken, then a slot for each sample (its length, then its columns).
"""

import numpy as np

SAMPLES = 64
WIDTH = 16  # the most candidates kept of one decision
# Widening gaps reach a short solve's every call and a long one's late calls alike.
SAMPLED_CALLS = np.cumsum(np.ceil(1.15 ** np.arange(SAMPLES) / 4))

Decisions = list[list[list[float]]]  # decision, candidate, variable


def new_watch(variables: int) -> np.ndarray:
    return np.zeros(2 + SAMPLES * (1 + WIDTH * variables))


def is_due(watch: np.ndarray) -> bool:
    """Count a call, and say whether it is one to sample."""
    watch[0] += 1
    return watch[1] < SAMPLES and watch[0] >= SAMPLED_CALLS[int(watch[1])]


def sample(watch: np.ndarray, table: np.ndarray, count: int) -> None:
    """Keep evenly spaced columns of the table's first `count`."""
    variables = (len(watch) - 2 - SAMPLES) // (SAMPLES * WIDTH)
    slot = 2 + int(watch[1]) * (1 + WIDTH * variables)
    kept = min(count, WIDTH)
    watch[1] += 1
    watch[slot] = kept
    for column in range(kept):
        for row in range(variables):
            watch[slot + 1 + column * variables + row] = table[row, column * count // kept]


def decisions(watch: np.ndarray) -> Decisions:
    slots = np.nan_to_num(watch[2:]).reshape(SAMPLES, -1)[: int(watch[1])]
    return [slot[1:].reshape(WIDTH, -1)[: int(slot[0])].tolist() for slot in slots if slot[0]]
