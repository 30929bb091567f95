"""Serial scheduling with unscheduling, after Franck, Neumann and Schwindt.

Activities are placed one by one at the first time that resources allow. When that is past a
maximum lag, the activities that set the limit are taken out and released later.
"""

from typing import NamedTuple

import numpy as np

from teacher import kernel
from teacher_problems.choosing import choose
from teacher_problems.dispatching import Rule
from teacher_problems.kernels import subroutine
from teacher_problems.rcpsp_max import variables as row
from teacher_problems.rcpsp_max.instances import Project


class Draft(NamedTuple):
    """A partial schedule. A placed activity's `earliest` and `latest` are both its start."""

    is_placed: np.ndarray
    earliest: np.ndarray
    latest: np.ndarray
    release: np.ndarray
    blockers: np.ndarray  # the predecessors not yet placed
    setbacks: np.ndarray  # how often the activity did not fit in its window
    used: np.ndarray  # time by resource


@kernel
def serial_schedule(rule: Rule, project: Project, backtracks: int) -> np.ndarray:
    """The start times, or an empty array if `backtracks` unschedulings were not enough."""
    size = len(project.duration)
    draft = _new_draft(project)
    table, eligible = np.empty((len(rule.program.uses), size)), np.empty(size, np.int64)
    _begin_with_placed(project, draft)
    while True:
        count = 0
        for activity in range(size):
            if not draft.is_placed[activity] and draft.blockers[activity] == 0:
                eligible[count] = activity
                count += 1
        if count == 0:
            return draft.earliest
        _describe(project, draft, eligible[:count], rule.program.uses, table)
        activity = eligible[choose(rule, table, count)]
        start = _first_fit(project, draft, activity)
        if start <= draft.latest[activity]:
            _book(project, draft, activity, start, True)
            _narrow_windows(project, draft, activity)
        elif backtracks > 0 and _make_room(project, draft, activity, start):
            backtracks -= 1
        else:
            return draft.earliest[:0]


@kernel
def _new_draft(project: Project) -> Draft:
    size, resources = project.demand.shape
    is_placed, rows = np.zeros(size, np.bool_), np.zeros((5, size), np.int64)
    is_placed[0] = True
    used = np.zeros((1 - project.distance[-1, 0], resources), np.int64)
    return Draft(is_placed, rows[0], rows[1], rows[2], rows[3], rows[4], used)


@subroutine
def _precedes(distance: np.ndarray, i: int, j: int) -> bool:
    """Whether j never starts before i, and may start after it. This order has no cycles."""
    return (distance[i, j] > 0) | ((distance[i, j] == 0) & (distance[j, i] < 0))


@kernel(_nrt=False)
def _begin_with_placed(project: Project, draft: Draft) -> None:
    """Work out the windows and blockers anew, from the placed activities and the releases."""
    distance, size = project.distance, len(project.duration)
    for j in range(size):
        if not draft.is_placed[j]:
            draft.earliest[j], draft.latest[j] = draft.release[j], -distance[j, 0]
            draft.blockers[j] = 0
            for i in range(size):
                draft.blockers[j] += _precedes(distance, i, j)
    for i in range(size):
        if draft.is_placed[i]:
            _narrow_windows(project, draft, i)


@kernel(_nrt=False)
def _narrow_windows(project: Project, draft: Draft, placed: int) -> None:
    distance, start = project.distance, draft.earliest[placed]
    for j in range(len(distance)):
        if not draft.is_placed[j]:
            draft.earliest[j] = max(draft.earliest[j], start + distance[placed, j])
            draft.latest[j] = min(draft.latest[j], start - distance[j, placed])
            draft.blockers[j] -= _precedes(distance, placed, j)


@kernel(_nrt=False)
def _first_fit(project: Project, draft: Draft, activity: int) -> int:
    start = time = draft.earliest[activity]
    while time < min(start + project.duration[activity], len(draft.used)):
        for resource, capacity in enumerate(project.capacity):
            if draft.used[time, resource] + project.demand[activity, resource] > capacity:
                start = time + 1
        time += 1
    return start


@kernel(_nrt=False)
def _book(project: Project, draft: Draft, activity: int, start: int, is_placed: bool) -> None:
    """Place an activity, or take it out again."""
    draft.is_placed[activity] = is_placed
    draft.earliest[activity] = draft.latest[activity] = start
    sign = 1 if is_placed else -1
    for time in range(start, start + project.duration[activity]):
        for resource in range(len(project.capacity)):
            draft.used[time, resource] += sign * project.demand[activity, resource]


@kernel(_nrt=False)
def _make_room(project: Project, draft: Draft, activity: int, start: int) -> bool:
    """Take out what keeps the activity from this start. False if the project's own start does."""
    distance, size = project.distance, len(project.duration)
    if start > -distance[activity, 0]:
        return False
    draft.setbacks[activity] += 1
    cut = len(draft.used)
    for i in range(1, size):
        needed = start + distance[activity, i]
        if draft.is_placed[i] and draft.earliest[i] < needed:
            cut = min(cut, draft.earliest[i])
            _book(project, draft, i, draft.earliest[i], False)
            draft.release[i] = needed
    for i in range(1, size):
        if draft.is_placed[i] and draft.earliest[i] > cut:
            _book(project, draft, i, draft.earliest[i], False)
    _begin_with_placed(project, draft)
    return True


@kernel(_nrt=False)
def _describe(
    project: Project, draft: Draft, eligible: np.ndarray, uses: np.ndarray, table: np.ndarray
) -> None:
    """Fill in a column of variables for each eligible activity."""
    distance = project.distance
    for column, j in enumerate(eligible):
        earliest, tail = draft.earliest[j], distance[j, -1]
        # Against the deadline alone, all latest starts would be large and much alike.
        latest = max(earliest, min(draft.latest[j], draft.earliest[-1] - tail))
        load, successors = 0.0, 0
        for resource, capacity in enumerate(project.capacity):
            load += project.demand[j, resource] / max(1, capacity)
        if uses[row.SUCCESSORS]:
            for other in range(len(distance)):
                successors += _precedes(distance, j, other)
        table[row.EARLIEST, column] = earliest
        table[row.LATEST, column] = latest
        table[row.WINDOW, column] = draft.latest[j] - earliest
        table[row.DURATION, column] = project.duration[j]
        table[row.LOAD, column] = load
        table[row.TAIL, column] = tail
        table[row.SUCCESSORS, column] = successors
        table[row.SETBACKS, column] = draft.setbacks[j]
    if uses[row.DELAY_CAUSED]:
        for column, j in enumerate(eligible):
            finish, delay = draft.earliest[j] + project.duration[j], 0.0
            for other in range(len(eligible)):
                if other != column:
                    delay = max(delay, finish - table[row.LATEST, other])
            table[row.DELAY_CAUSED, column] = delay
