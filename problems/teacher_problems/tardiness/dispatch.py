"""Build a job order by a priority rule."""

import numpy as np

from teacher import kernel
from teacher_problems.choosing import choose
from teacher_problems.dispatching import Rule
from teacher_problems.tardiness import variables as row
from teacher_problems.tardiness.instances import Jobs


@kernel
def dispatch(rule: Rule, jobs: Jobs) -> np.ndarray:
    """Choose the first job, then the next."""
    size, uses = len(jobs.time), rule.program.uses
    order, table = np.arange(size), np.empty((len(uses), size))
    now = 0
    for place in range(size - 1):
        waiting = order[place:]
        describe(jobs, waiting, now, uses, table)
        now += jobs.time[bring_to_front(waiting, choose(rule, table, len(waiting)))]
    return order


@kernel
def dispatch_backward(rule: Rule, jobs: Jobs) -> np.ndarray:
    """Choose the last job, then the one before it.

    A job that is punctual even there needs no choice: some best order ends with it (Elmaghraby).
    """
    size, uses = len(jobs.time), rule.program.uses
    order, table = np.argsort(-jobs.due, kind="mergesort"), np.empty((len(uses), size))
    end = jobs.time.sum()
    for place in range(size - 1):
        waiting = order[place:]
        if jobs.due[waiting[0]] < end:
            describe(jobs, waiting, 0, uses, table)
            bring_to_front(waiting, choose(rule, table, len(waiting)))
        end -= jobs.time[waiting[0]]
    return order[::-1].copy()


@kernel(_nrt=False)
def describe(
    jobs: Jobs, waiting: np.ndarray, now: int, uses: np.ndarray, table: np.ndarray
) -> None:
    """Fill in a column of variables for each waiting job."""
    count = len(waiting)
    work_left = total_weight = total_slack = late = 0
    for i in range(count):
        job = np.uintp(waiting[i])
        time, weight, due = jobs.time[job], jobs.weight[job], jobs.due[job]
        slack = max(0, due - time - now)
        table[row.WEIGHT, i], table[row.TIME, i] = weight, time
        table[row.DUE, i], table[row.SLACK, i] = due, slack
        work_left += time
        total_weight += weight
        total_slack += slack
        late += slack == 0
    if uses[row.OVERRUN]:
        for i in range(count):
            table[row.OVERRUN, i] = max(0.0, now + work_left - table[row.DUE, i])
    fill_row(table, count, uses, row.NOW, now)
    fill_row(table, count, uses, row.WORK_LEFT, work_left)
    fill_row(table, count, uses, row.MEAN_TIME, work_left / count)
    fill_row(table, count, uses, row.MEAN_WEIGHT, total_weight / count)
    fill_row(table, count, uses, row.MEAN_SLACK, total_slack / count)
    fill_row(table, count, uses, row.LATE_SHARE, late / count)


@kernel(_nrt=False, inline="always")
def fill_row(table: np.ndarray, count: int, uses: np.ndarray, variable: int, value: float) -> None:
    """Give all the candidates one value of a variable, if the formula reads it."""
    if uses[variable]:
        for i in range(count):
            table[variable, i] = value


@kernel(_nrt=False)
def bring_to_front(jobs: np.ndarray, place: int) -> int:
    """Move a job to the front and return it. The others keep their order."""
    job = jobs[place]
    for i in range(place, 0, -1):
        jobs[i] = jobs[i - 1]
    jobs[0] = job
    return job
