"""OR-Library's weighted tardiness files: processing times, then weights, then due dates."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from teacher_problems.reading import Line, read_lines
from teacher_problems.tardiness.instances import Jobs

# Together these keep every cost exact in a float.
MAX_JOBS = 2000
MAX_TIME = 10**5
MAX_WEIGHT = 10**4
MAX_DUE = 10**10

Field = tuple[Line, str]


def read_jobs(path: Path) -> list[Jobs] | dict[str, Jobs]:
    """One instance, or several named after the file and counted from 1, such as `wt40_1`."""
    lines = read_lines(path)
    fields = [(line, text) for line in lines for text in line.fields]
    size = _number_of_jobs(lines)
    if left_over := len(fields) % (3 * size):
        raise lines[-1].error(
            f"the last instance has {left_over} numbers, and one of {size} jobs needs {3 * size}"
        )
    parts = [fields[start : start + size] for start in range(0, len(fields), size)]
    instances = [parse_jobs(*parts[start : start + 3]) for start in range(0, len(parts), 3)]
    if len(instances) == 1:
        return instances
    return {f"{Path(path).stem}_{number}": jobs for number, jobs in enumerate(instances, start=1)}


def parse_jobs(times: Sequence[Field], weights: Sequence[Field], dues: Sequence[Field]) -> Jobs:
    def column(fields: Sequence[Field], what: str, least: int, most: int) -> np.ndarray:
        return np.array([line.whole(text, what, least, most) for line, text in fields], np.int64)

    return Jobs(
        column(times, "a processing time", 1, MAX_TIME),
        column(weights, "a weight", 0, MAX_WEIGHT),
        column(dues, "a due date", 0, MAX_DUE),
    )


def _number_of_jobs(lines: list[Line]) -> int:
    """The format has no header, so the size must come from the file's name or its layout."""
    first = lines[0]
    first.number(first.fields[0], "a processing time")
    if named := re.match(r"wt(\d{1,9})(?!\d)", Path(first.path).name, re.IGNORECASE | re.ASCII):
        return first.whole(named[1], "the number of jobs in the file's name", 1, MAX_JOBS)
    if len(lines) == 3 and all(len(line.fields) == len(first.fields) for line in lines):
        return first.whole(str(len(first.fields)), "the number of jobs", 1, MAX_JOBS)
    raise first.error(
        "the number of jobs is unknown; put it in the file's name, as in wt40.txt, or give three "
        "lines of equal length: processing times, weights and due dates"
    )
