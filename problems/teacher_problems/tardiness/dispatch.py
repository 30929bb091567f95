"""Build a job order by a priority rule."""

import numpy as np

from teacher import kernel
from teacher_problems.choosing import choose
from teacher_problems.dispatching import Rule
from teacher_problems.tardiness import variables as row
from teacher_problems.tardiness.instances import Jobs


@kernel
def dispatch(rule: Rule, jobs: Jobs) -> np.ndarray:
    size = len(jobs.time)
    order, table = np.arange(size), np.empty((len(rule.program.uses), size))
    now = 0
    for place in range(size - 1):
        waiting = order[place:]
        describe(jobs, waiting, now, table)
        now += jobs.time[bring_to_front(waiting, choose(rule, table, len(waiting)))]
    return order


@kernel(_nrt=False)
def describe(jobs: Jobs, waiting: np.ndarray, now: int, table: np.ndarray) -> None:
    """Fill in a column of variables for each waiting job."""
    count = len(waiting)
    work_left = total_weight = total_slack = late = 0
    for i, job in enumerate(waiting):
        slack = max(0, jobs.due[job] - jobs.time[job] - now)
        table[row.WEIGHT, i] = jobs.weight[job]
        table[row.TIME, i] = jobs.time[job]
        table[row.DUE, i] = jobs.due[job]
        table[row.SLACK, i] = slack
        work_left += jobs.time[job]
        total_weight += jobs.weight[job]
        total_slack += slack
        late += slack == 0
    for i in range(count):
        table[row.OVERRUN, i] = max(0.0, now + work_left - table[row.DUE, i])
        table[row.NOW, i] = now
        table[row.WORK_LEFT, i] = work_left
        table[row.MEAN_TIME, i] = work_left / count
        table[row.MEAN_WEIGHT, i] = total_weight / count
        table[row.MEAN_SLACK, i] = total_slack / count
        table[row.LATE_SHARE, i] = late / count


@kernel(_nrt=False)
def bring_to_front(jobs: np.ndarray, place: int) -> int:
    """Move a job to the front and return it. The others keep their order."""
    job = jobs[place]
    for i in range(place, 0, -1):
        jobs[i] = jobs[i - 1]
    jobs[0] = job
    return job
