"""Build a job order by a priority rule that sees the setups."""

import numpy as np

from teacher import kernel
from teacher_problems.choosing import choose
from teacher_problems.dispatching import Rule
from teacher_problems.tardiness.dispatch import bring_to_front, describe
from teacher_problems.tardiness_setups import variables as row
from teacher_problems.tardiness_setups.instances import IDLE, Shop


@kernel
def dispatch(rule: Rule, shop: Shop) -> np.ndarray:
    size, uses = len(shop.jobs.time), rule.program.uses
    order, table = np.arange(size), np.empty((len(uses), size))
    now, previous = 0, IDLE
    for place in range(size - 1):
        waiting = order[place:]
        describe(shop.jobs, waiting, now, table)
        for i, job in enumerate(waiting):
            table[row.SETUP, i] = shop.setup[previous, job]
            table[row.MEAN_SETUP, i] = shop.mean_setup
            table[row.SLACK_SCALE, i] = shop.slack_scale
            table[row.SETUP_SCALE, i] = shop.setup_scale
        if uses[row.NEXT_SETUP] or uses[row.OTHER_SETUP]:
            _describe_shortest_setups(shop.setup, waiting, table)
        job = bring_to_front(waiting, choose(rule, table, len(waiting)))
        now += shop.setup[previous, job] + shop.jobs.time[job]
        previous = job
    return order


@kernel(_nrt=False)
def _describe_shortest_setups(setup: np.ndarray, waiting: np.ndarray, table: np.ndarray) -> None:
    """Each job's shortest setup to another waiting job, and from one."""
    for i, job in enumerate(waiting):
        shortest_to = shortest_from = 2**31
        for other in waiting:
            if other != job:
                shortest_to = min(shortest_to, setup[job, other])
                shortest_from = min(shortest_from, setup[other, job])
        table[row.NEXT_SETUP, i], table[row.OTHER_SETUP, i] = shortest_to, shortest_from
