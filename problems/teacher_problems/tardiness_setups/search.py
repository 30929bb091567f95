"""Iterated local search: kick the order, descend, and go on from there if it is not much worse."""

import numpy as np

from teacher import kernel
from teacher_problems.choosing import below
from teacher_problems.tardiness_setups.descent import Move, descend, exchange
from teacher_problems.tardiness_setups.instances import Shop

ANY_SETUP = 2**40
# A descent's limit on added setup, over the geometric mean of the mean time and the mean setup.
LEAST_LIMIT, MOST_LIMIT = 0.25, 0.9
TEMPERATURE = 0.06  # over the mean difference in cost that a kick has led to
LONGEST_BLOCK = 5
FARTHEST_KICK = 25


@kernel
def iterated_search(shop: Shop, order: np.ndarray, kicks: int) -> tuple[int, np.ndarray]:
    """The least cost found and its order, which no move improves."""
    cost = _descend_fully(shop, order)
    best_cost, best = cost, order
    limit_unit, mean_difference = np.sqrt(shop.jobs.time.mean() * shop.mean_setup), 0.0
    for kick in range(kicks):
        if best_cost == 0:
            break
        trial = order.copy()
        exchange(trial, _random_move(len(order)))
        limit = limit_unit * (LEAST_LIMIT + (MOST_LIMIT - LEAST_LIMIT) * np.random.random())
        trial_cost = descend(shop, trial, below(len(order)), int(limit), cost)
        if trial_cost < best_cost:
            trial_cost = _descend_fully(shop, trial)
            best_cost, best = trial_cost, trial
        mean_difference += (abs(trial_cost - cost) - mean_difference) / (kick + 1)
        if trial_cost <= cost - TEMPERATURE * mean_difference * np.log(1 - np.random.random()):
            cost, order = trial_cost, trial
    return best_cost, best


@kernel
def _descend_fully(shop: Shop, order: np.ndarray) -> int:
    # As int64, since numba would compile the descent anew for each literal argument.
    return descend(shop, order, np.int64(-1), np.int64(ANY_SETUP), np.int64(0))


@kernel
def _random_move(size: int) -> Move:
    one = below(size)
    other = (one + below(FARTHEST_KICK)) % size
    a, c = min(one, other), max(one, other)
    return a, min(c, a + 1 + below(LONGEST_BLOCK)), c, min(size, c + 1 + below(LONGEST_BLOCK))
