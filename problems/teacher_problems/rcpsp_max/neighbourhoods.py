"""Large neighbourhood search: free some activities, keep the order of the rest, and solve again."""

import numpy as np

from teacher import kernel
from teacher_problems.choosing import below
from teacher_problems.rcpsp_max.conflicts import (
    EXHAUSTED,
    FOUND,
    GAVE_UP,
    add_lag,
    copy_into,
    new_stack,
    resolve,
    rival_pairs,
    sort_by,
)
from teacher_problems.rcpsp_max.instances import Project

NOISE = 0.3
NODES_IN_A_STEP = 100
SETUP_NODES = 10  # what building a neighbourhood costs, counted in nodes
FIRST_FREED = 10.0
GROWTH = 1.05


@kernel
def first_schedule(project: Project, nodes: int) -> tuple[int, np.ndarray]:
    """Search the whole project, afresh with twice the nodes each time, `nodes` in all."""
    rivalry, stack = rival_pairs(project), new_stack(project)
    limit = NODES_IN_A_STEP
    while True:
        copy_into(stack[0], project.distance)
        ending, start, visited = resolve(project, rivalry, stack, min(limit, nodes), NOISE)
        nodes, limit = nodes - visited, 2 * limit
        if ending != GAVE_UP or nodes <= 0:
            return ending, start


@kernel
def improve(project: Project, start: np.ndarray, nodes: int) -> tuple[np.ndarray, bool]:
    """A schedule at least as short, after about `nodes` nodes, and whether it is proved best."""
    rivalry, stack = rival_pairs(project), new_stack(project)
    size, freed = len(start), FIRST_FREED
    by_start = np.arange(size)
    while nodes > 0 and start[-1] > project.distance[0, -1]:
        sort_by(by_start, start)
        is_free = _free_some(by_start, int(freed))
        # Steps that only match the makespan move the search across plateaus.
        must_shorten = freed >= size or below(2) == 0
        nodes -= SETUP_NODES
        ending = EXHAUSTED
        copy_into(stack[0], project.distance)
        _keep_order(project, rivalry, start, by_start, is_free, stack[0])
        if add_lag(stack[0], size - 1, 0, must_shorten - start[-1]):
            ending, found, visited = resolve(project, rivalry, stack, NODES_IN_A_STEP, NOISE)
            nodes -= visited
            if ending == FOUND:
                start = found
        if ending == EXHAUSTED and freed >= size:
            return start, True
        if must_shorten and ending != FOUND:
            freed = freed * GROWTH if ending == EXHAUSTED else max(2.0, freed / GROWTH)
    return start, start[-1] == project.distance[0, -1]


@kernel
def _free_some(by_start: np.ndarray, count: int) -> np.ndarray:
    """Mark `count` activities, in runs that are next to each other in time."""
    size = len(by_start)
    is_free = np.zeros(size, np.bool_)
    run, place = max(1, count >> below(4)), 0
    for number in range(min(count, size)):
        if number % run == 0:
            place = below(size)
        while is_free[by_start[place]]:
            place = (place + 1) % size
        is_free[by_start[place]] = True
    return is_free


@kernel(_nrt=False)
def _keep_order(
    project: Project,
    rivalry: np.ndarray,
    start: np.ndarray,
    by_start: np.ndarray,
    is_free: np.ndarray,
    distance: np.ndarray,
) -> None:
    """Rivals that follow one another stay so. Near ones come first, and imply most of the rest."""
    for place, later in enumerate(by_start):
        if is_free[later]:
            continue
        for before in range(place - 1, -1, -1):
            earlier = by_start[before]
            duration = project.duration[earlier]
            is_kept = rivalry[later, earlier] > 0 and not is_free[earlier]
            if is_kept and distance[earlier, later] < duration <= start[later] - start[earlier]:
                add_lag(distance, earlier, later, duration)
