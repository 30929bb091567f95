"""Build a job order by a priority rule that sees the setups."""

import numpy as np

from teacher import kernel
from teacher_problems.choosing import choose
from teacher_problems.dispatching import Rule
from teacher_problems.tardiness.dispatch import bring_to_front, describe, fill_row
from teacher_problems.tardiness.variables import SLACK, TIME, WEIGHT
from teacher_problems.tardiness_setups import variables as row
from teacher_problems.tardiness_setups.instances import IDLE, Shop

_LEAST_WEIGHT = 0.001  # so that a weight of 0 has a logarithm


@kernel
def dispatch(rule: Rule, shop: Shop) -> np.ndarray:
    size, uses = len(shop.jobs.time), rule.program.uses
    order, table = np.arange(size), np.empty((len(uses), size))
    now, previous = 0, IDLE
    for place in range(size - 1):
        waiting = order[place:]
        describe(shop.jobs, waiting, now, uses, table)
        for i, job in enumerate(waiting):
            table[row.SETUP, i] = shop.setup[previous, job]
        fill_row(table, len(waiting), uses, row.MEAN_SETUP, shop.mean_setup)
        fill_row(table, len(waiting), uses, row.SLACK_SCALE, shop.slack_scale)
        fill_row(table, len(waiting), uses, row.SETUP_SCALE, shop.setup_scale)
        if uses[row.NEXT_SETUP] or uses[row.OTHER_SETUP]:
            _look_ahead(shop, waiting, table)
        job = bring_to_front(waiting, choose(rule, table, len(waiting)))
        now += shop.setup[previous, job] + shop.jobs.time[job]
        previous = job
    return order


@kernel
def _look_ahead(shop: Shop, waiting: np.ndarray, table: np.ndarray) -> None:
    """Each job's shortest setup to another waiting job, and from one.

    A short setup is of little use if the other job should wait. So each one is lengthened by as
    much as ATCS would pay to have the most urgent job instead.
    """
    handicap = np.empty(len(waiting))
    for i in range(len(waiting)):
        haste = np.log(max(table[WEIGHT, i], _LEAST_WEIGHT) / table[TIME, i])
        handicap[i] = shop.setup_scale * (table[SLACK, i] / shop.slack_scale - haste)
    for i, job in enumerate(waiting):
        least = shortest_to = shortest_from = np.inf
        for k, other in enumerate(waiting):
            if k != i:
                least = min(least, handicap[k])
                shortest_to = min(shortest_to, shop.setup[job, other] + handicap[k])
                shortest_from = min(shortest_from, shop.setup[other, job] + handicap[k])
        table[row.NEXT_SETUP, i] = shortest_to - least
        table[row.OTHER_SETUP, i] = shortest_from - least
