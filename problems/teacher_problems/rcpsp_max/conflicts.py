"""A depth-first search that resolves resource conflicts by ordering pairs of activities.

A node is a distance matrix, whose first row is its earliest schedule. Where that overloads a
resource, one activity either ends before another starts or does not. Both branches are time lags,
so a search that runs out of nodes to visit has proved that there is no schedule.
"""

import numpy as np

from teacher import kernel
from teacher_problems.kernels import subroutine
from teacher_problems.rcpsp_max.instances import Project

FOUND, EXHAUSTED, GAVE_UP = range(3)
OPEN_BRANCHES = 40  # older ones are forgotten, which bounds the memory
NO_CONFLICT, DEAD_END = -1, -2


@kernel
def new_stack(project: Project) -> np.ndarray:
    size = len(project.duration)
    return np.empty((OPEN_BRANCHES + 1, size, size), np.int32)


@kernel
def rival_pairs(project: Project) -> np.ndarray:
    """`[i, j]` is 1 if two activities share a resource, and 2 if they can never overlap."""
    size, resources = project.demand.shape
    rivalry = np.zeros((size, size), np.int8)
    for i in range(size):
        for j in range(size):
            for resource in range(resources):
                one, other = project.demand[i, resource], project.demand[j, resource]
                if i != j and one > 0 and other > 0:
                    level = 1 + (one + other > project.capacity[resource])
                    rivalry[i, j] = max(rivalry[i, j], level)
    return rivalry


@kernel(_nrt=False)
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(source)):
        for j in range(len(source)):
            target[i, j] = source[i, j]


@kernel(_nrt=False)
def add_lag(distance: np.ndarray, i: int, j: int, lag: int) -> bool:
    """Require `start[j] >= start[i] + lag`. False, with no change, if that cannot be."""
    if distance[j, i] + lag > 0:
        return False
    if distance[i, j] < lag:
        onward = distance[j]
        for origin in range(len(distance)):
            reach, paths = np.int32(distance[origin, i] + lag), distance[origin]
            if reach > paths[j]:
                for k in range(len(paths)):
                    paths[k] = max(paths[k], np.int32(reach + onward[k]))
    return True


@kernel
def resolve(
    project: Project, rivalry: np.ndarray, stack: np.ndarray, nodes: int, noise: float
) -> tuple[int, np.ndarray, int]:
    """Search below the node `stack[0]`. Return how it ended, a schedule, and the nodes visited."""
    duration, levels = project.duration, len(stack)
    pairs = _undecided_pairs(duration, rivalry, stack[0])
    by_start, running = np.arange(len(duration)), np.empty(len(duration), np.int64)
    depth = oldest = 0
    start = np.zeros(len(duration), np.int64)
    for node in range(1, nodes + 1):
        distance = stack[depth % levels]
        first = second = DEAD_END
        if _order_forced_pairs(duration, pairs, distance):
            first, second = _tightest_conflict(project, distance, by_start, running, noise)
        if first == NO_CONFLICT:
            for i in range(len(start)):
                start[i] = distance[0, i]
            return FOUND, start, node
        if first != DEAD_END:
            depth += 1
            oldest = max(oldest, depth - levels + 1)
            child = stack[depth % levels]
            copy_into(child, distance)
            add_lag(child, first, second, duration[first])
            add_lag(distance, second, first, 1 - duration[first])
        elif depth > oldest:
            depth -= 1
        else:
            return GAVE_UP if oldest else EXHAUSTED, start, node
    return GAVE_UP, start, nodes


@kernel
def _undecided_pairs(duration: np.ndarray, rivalry: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """The pairs that can never overlap and are not yet in an order."""
    size, count = len(duration), 0
    pairs = np.empty((size * size // 2, 2), np.uint32)
    for i in range(size):
        for j in range(i):
            if rivalry[i, j] == 2 and distance[i, j] < duration[i] and distance[j, i] < duration[j]:
                pairs[count, 0], pairs[count, 1] = i, j
                count += 1
    return pairs[:count]


@kernel(_nrt=False)
def _order_forced_pairs(duration: np.ndarray, pairs: np.ndarray, distance: np.ndarray) -> bool:
    """Order each pair that has only one way left. False if one has none."""
    has_changed = True
    while has_changed:
        has_changed = False
        for k in range(len(pairs)):
            i, j = pairs[k, 0], pairs[k, 1]
            if distance[j, i] + duration[i] > 0:
                i, j = j, i
            if distance[i, j] + duration[j] > 0 and distance[i, j] < duration[i]:
                if not add_lag(distance, i, j, duration[i]):
                    return False
                has_changed = True
    return True


@kernel(_nrt=False)
def _tightest_conflict(
    project: Project, distance: np.ndarray, by_start: np.ndarray, running: np.ndarray, noise: float
) -> tuple[int, int]:
    """Of the conflict whose easiest way out has the least room, that way: a pair to order."""
    start = distance[0]
    sort_by(by_start, start)
    least_room, pair, count = np.inf, (NO_CONFLICT, NO_CONFLICT), 0
    for newest in by_start:
        kept = 0
        for k in range(count):
            if start[running[k]] + project.duration[running[k]] > start[newest]:
                running[kept] = running[k]
                kept += 1
        running[kept], count = newest, kept + 1
        for resource in range(len(project.capacity)):
            members = _overload(project, running[:count], newest, resource)
            if members:
                room, first, second = _roomiest_pair(project, distance, running[:members], noise)
                if first == DEAD_END:
                    return first, second
                if room < least_room:
                    least_room, pair = room, (first, second)
    return pair


@kernel(_nrt=False)
def sort_by(activities: np.ndarray, key: np.ndarray) -> None:
    """An insertion sort, as the order changes little from node to node."""
    for i in range(1, len(activities)):
        activity = activities[i]
        while i > 0 and key[activities[i - 1]] > key[activity]:
            activities[i] = activities[i - 1]
            i -= 1
        activities[i] = activity


@subroutine
def _overload(project: Project, running: np.ndarray, newest: int, resource: int) -> int:
    """Move to the front the fewest activities that overload the resource, and count them."""
    total, free = 0, project.capacity[resource]
    for activity in running:
        total += project.demand[activity, resource]
    if total <= free or project.demand[newest, resource] == 0:
        return 0
    members = 0
    while free >= 0:
        for k in range(members + 1, len(running)):
            if project.demand[running[k], resource] > project.demand[running[members], resource]:
                running[members], running[k] = running[k], running[members]
        free -= project.demand[running[members], resource]
        members += 1
    return members


@kernel(_nrt=False)
def _roomiest_pair(
    project: Project, distance: np.ndarray, members: np.ndarray, noise: float
) -> tuple[float, int, int]:
    """Intervals that overlap in pairs all share a moment, so some pair must be put in order."""
    best = (0.0, DEAD_END, DEAD_END)
    for first in members:
        for second in members:
            room = 1.0 - distance[second, first] - project.duration[first]
            if first != second and room > 0:
                room *= 1 + noise * np.random.random()
                if room > best[0]:
                    best = (room, first, second)
    return best
