"""ProGen/max files (`.sch`) with one mode and renewable resources."""

from pathlib import Path

import numpy as np

from teacher_problems.rcpsp_max.instances import Arc, Project, horizon, new_project
from teacher_problems.reading import Line, read_lines

MAX_ACTIVITIES = 1000
MAX_RESOURCES = 50
MAX_HORIZON = 10**5
MAX_AMOUNT = 10**9


def read_project(path: Path) -> Project:
    header, *lines = read_lines(path)
    size, resources = _sizes(header)
    needed = 2 * size + 1
    if len(lines) != needed:
        raise [header, *lines][: needed + 2][-1].error(
            f"{size - 2} activities need {needed} lines after the first, and there are {len(lines)}"
        )
    arcs = [arc for i, line in enumerate(lines[:size]) for arc in _arcs(line, i, size)]
    needs = np.array([_needs(line, i, resources) for i, line in enumerate(lines[size:-1])])
    duration, demand = needs[:, 0].copy(), needs[:, 1:].copy()
    for dummy in (0, size - 1):
        if duration[dummy]:
            raise lines[size + dummy].error(f"activity {dummy} is a dummy, so its duration is 0")
    if horizon(duration, arcs) > MAX_HORIZON:
        raise header.error(f"durations and lags add up to more than the limit of {MAX_HORIZON}")
    fields = lines[-1].expect("capacity " * resources)
    capacity = np.array([lines[-1].whole(text, "a capacity", 0, MAX_AMOUNT) for text in fields])
    return new_project(duration, demand, capacity, arcs)


def _sizes(header: Line) -> tuple[int, int]:
    """The numbers of activities, dummies included, and of resources."""
    activities, resources, *others = header.expect("activities resources 0 0")
    size = header.whole(activities, "the number of activities", 1, MAX_ACTIVITIES) + 2
    if any(header.whole(text, "a number of resources") for text in others):
        raise header.error("only renewable resources are supported, so the line must end in `0 0`")
    return size, header.whole(resources, "the number of resources", 1, MAX_RESOURCES)


def _after_labels(line: Line, activity: int) -> list[str]:
    """What follows the activity's number and its mode."""
    if len(line.fields) < 3 or line.whole(line.fields[0], "the activity") != activity:
        raise line.error(f"expected a line for activity {activity}")
    if line.whole(line.fields[1], "the mode") != 1:
        raise line.error("only projects with one mode for each activity are supported")
    return line.fields[2:]


def _arcs(line: Line, activity: int, size: int) -> list[Arc]:
    text = " ".join(_after_labels(line, activity))
    count, *fields = text.replace("[", " ").replace("]", " ").split() or [text]
    successors = line.whole(count, "the number of successors")
    if len(fields) != 2 * successors:
        raise line.error(f"expected {successors} successors and as many lags in square brackets")
    return [
        (
            activity,
            line.whole(successor, "a successor", 0, size - 1),
            line.whole(lag, "a lag", -MAX_AMOUNT, MAX_HORIZON),
        )
        for successor, lag in zip(fields[:successors], fields[successors:], strict=True)
    ]


def _needs(line: Line, activity: int, resources: int) -> list[int]:
    """The activity's duration, then its demands."""
    line.expect("activity mode duration" + " demand" * resources)
    duration, *demands = _after_labels(line, activity)
    amounts = [line.whole(text, "a demand", 0, MAX_AMOUNT) for text in demands]
    return [line.whole(duration, "a duration", 0, MAX_HORIZON), *amounts]
