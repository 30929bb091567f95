"""What all Bookshelf files share: a first line, counts, and colons that mean nothing."""

from pathlib import Path
from typing import NamedTuple

from teacher_problems.reading import Line, read_lines

FARTHEST = 10**9
COUNTS = {"numnodes", "numterminals", "numnets", "numpins", "numrows"}
TITLE_LINES = 5  # how far down the `UCLA` line may be


class Sheet(NamedTuple):
    lines: list[Line]
    counts: dict[str, Line]

    def check(self, name: str, found: int) -> None:
        """A count is optional, but a wrong one means that the file was cut short or damaged."""
        line = self.counts.get(name.lower())
        if line and line.whole(line.expect(f"{name} count")[1], name) != found:
            raise line.error(f"{name} is {line.fields[1]}, but the file lists {found}")


def read_sheet(path: Path) -> Sheet:
    lines = read_lines(path)
    start = next((i + 1 for i, line in enumerate(lines[:TITLE_LINES]) if line.keyword == "ucla"), 0)
    sheet = Sheet([], {})
    for line in lines[start:]:
        line.fields[:] = " ".join(line.fields).replace(":", " ").split()
        if line.fields and line.keyword in COUNTS:
            sheet.counts[line.keyword] = line
        elif line.fields:
            sheet.lines.append(line)
    return sheet


def length(line: Line, field: str, what: str, least: int = -FARTHEST) -> float:
    if len(field) < 10 and field.isascii() and field.isdigit():  # most are, and this is faster
        return float(field)
    return float(line.number(field, what, least, FARTHEST))
