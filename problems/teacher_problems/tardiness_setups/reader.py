"""Cicirello's files: a size, then labelled sections of times, weights, due dates and setups."""

from pathlib import Path

import numpy as np

from teacher_problems.reading import Line, read_lines
from teacher_problems.tardiness.reader import MAX_TIME, Field, parse_jobs
from teacher_problems.tardiness_setups.instances import IDLE, Shop, new_shop

MAX_JOBS = 500
BEGIN, END = "Begin Problem Specification", "End Problem Specification"
HEADINGS = (BEGIN, "Process Times:", "Weights:", "Duedates:", "Setup Times:", END)


def read_shop(path: Path) -> Shop:
    lines = read_lines(path)
    size = _size(lines)
    *columns, setups = _sections(lines)
    return new_shop(parse_jobs(*(_column(part, size) for part in columns)), _setups(setups, size))


def _letters(words: list[str]) -> str:
    """A heading without what people vary: case, spacing and the colon."""
    return "".join(words).lower().removesuffix(":")


def _size(lines: list[Line]) -> int:
    for line in lines:
        if line.keyword == "problem":
            label, _, size = _letters(line.fields).partition(":")
            if label == "problemsize":
                return line.whole(size, "the problem size", 1, MAX_JOBS)
    raise lines[0].error("no line gives `Problem Size:`, so this is no instance with setups")


def _sections(lines: list[Line]) -> list[list[Line]]:
    """The four sections of data, each beginning with its heading."""
    headings = {_letters(heading.split()): heading for heading in HEADINGS}
    sections: list[list[Line]] = []
    for line in lines:
        heading = headings.get(_letters(line.fields))
        if len(sections) == len(HEADINGS):
            raise line.error(f"there is more after `{END}`; a file holds one instance")
        if heading == HEADINGS[len(sections)]:
            sections.append([line])
        elif heading or len(sections) == 1 or (sections and not line.starts_with_number):
            raise line.error(f"expected `{HEADINGS[len(sections)]}`")
        elif sections:
            sections[-1].append(line)
    if len(sections) < len(HEADINGS):
        raise lines[-1].error(f"the file ends before `{HEADINGS[len(sections)]}`")
    return sections[1:-1]


def _column(section: list[Line], size: int) -> list[Field]:
    fields = [(line, text) for line in section[1:] for text in line.fields]
    if len(fields) != size:
        raise section[0].error(f"{len(fields)} numbers follow, but the problem size is {size}")
    return fields


def _setups(section: list[Line], size: int) -> np.ndarray:
    setup = np.full((size + 1, size), -1)
    for line in section[1:]:
        fields = line.expect("previous job setup")
        previous = line.whole(fields[0], "the previous job", IDLE, size - 1)
        job = line.whole(fields[1], "the job", 0, size - 1)
        if setup[previous, job] >= 0:
            raise line.error(f"the setup from job {previous} to job {job} is given twice")
        setup[previous, job] = line.whole(fields[2], "a setup time", 0, MAX_TIME)
    np.fill_diagonal(setup, 0)
    for previous, job in np.argwhere(setup < 0):
        origin = IDLE if previous == size else previous
        raise section[0].error(f"the setup from job {origin} to job {job} is missing")
    return setup
