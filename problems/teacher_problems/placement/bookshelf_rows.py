"""The rows of a Bookshelf design: its .scl file, less the sites under fixed blocks."""

import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from teacher import InputError
from teacher_problems.placement.bookshelf_lines import length, read_sheet
from teacher_problems.placement.circuit import Rows
from teacher_problems.reading import Line

MAX_SITES = 100_000_000
SLACK = 1e-6  # of a site or a height, for decimals that floats cannot hold
NEEDED = "Coordinate", "Height", "Sitespacing", "SubrowOrigin", "NumSites"
KEYWORDS = {name.lower() for name in (*NEEDED, "Sitewidth", "Siteorient", "Sitesymmetry")}


class Row(NamedTuple):
    bottom: float
    left: float
    height: float
    sites: int
    spacing: float
    line: Line


def read_rows(path: Path, block_corners: np.ndarray, block_sizes: np.ndarray) -> Rows:
    sheet = read_sheet(path)
    starts = [i for i, line in enumerate(sheet.lines) if line.keyword == "corerow"]
    if not starts:
        raise InputError(f"{path}:1: there is no `CoreRow`")
    sheet.check("NumRows", len(starts))
    blocks = (sheet.lines[i:j] for i, j in zip(starts, [*starts[1:], None], strict=True))
    rows = sorted(row for block in blocks for row in _subrows(block))
    _check_rows(rows)
    is_solid = (block_sizes > 0).all(axis=1)
    boxes = np.hstack([block_corners, block_corners + block_sizes])[is_solid]
    free = [part[:4] for row in rows for part in _uncovered(row, boxes)]
    bottom, left, height, sites = np.array(free, float).reshape(-1, 4).T.copy()
    return Rows(left, bottom, height, sites.astype(np.int64), rows[0].spacing)


def _subrows(block: list[Line]) -> Iterator[Row]:
    header = block[0]
    if [field.lower() for field in header.fields[1:]] not in ([], ["horizontal"]):
        raise header.error("only `CoreRow Horizontal` is supported")
    found: dict[str, list[tuple[Line, str]]] = {}
    for line in block[1:]:
        for keyword, value in zip(line.fields[::2], line.fields[1::2], strict=False):
            if keyword.lower() not in KEYWORDS:  # a misspelt Sitespacing would pass unnoticed
                raise line.error(f"a row has no property {reprlib.repr(keyword)}")
            found.setdefault(keyword.lower(), []).append((line, value))
    found.setdefault("sitespacing", found.get("sitewidth", []))
    for name in NEEDED:
        if not found.get(name.lower()):
            raise header.error(f"this row has no `{name} : value`")
    if len(found["subroworigin"]) != len(found["numsites"]):
        raise header.error("this row needs one `NumSites` for each `SubrowOrigin`")
    bottom = length(*found["coordinate"][0], "Coordinate")
    height = length(*found["height"][0], "Height", 0)
    spacing = length(*found["sitespacing"][0], "Sitespacing", 0)
    if min(height, spacing) < SLACK:
        raise header.error("this row's Height and Sitespacing must be above 0")
    for origin, (line, count) in zip(found["subroworigin"], found["numsites"], strict=True):
        sites = line.whole(count, "NumSites", 1, MAX_SITES)
        yield Row(bottom, length(*origin, "SubrowOrigin"), height, sites, spacing, header)


def _check_rows(rows: list[Row]) -> None:
    if sum(row.sites for row in rows) > MAX_SITES:
        raise rows[-1].line.error(f"the rows have more than {MAX_SITES:,} sites")
    top = rows[0].bottom
    for before, row in zip(rows, rows[1:], strict=False):  # noqa: RUF007
        if row.spacing != before.spacing:
            raise row.line.error("rows with different Sitespacing are not supported")
        top = max(top, before.bottom + before.height * (1 - SLACK))
        right = before.left + (before.sites - SLACK) * before.spacing
        if row.left < right if row.bottom == before.bottom else row.bottom < top:
            raise row.line.error(f"this row overlaps the one on line {before.line.position}")


def _uncovered(row: Row, boxes: np.ndarray) -> Iterator[Row]:
    """The parts of a row that no box (left, bottom, right, top) reaches into."""
    margin = SLACK * row.height
    across = (boxes[:, 1] < row.bottom + row.height - margin) & (boxes[:, 3] > row.bottom + margin)
    lefts, rights = ((boxes[across][:, ::2] - row.left) / row.spacing).T
    covered = np.column_stack([np.floor(lefts + SLACK), np.ceil(rights - SLACK)]).clip(0, row.sites)
    free = 0
    for start, end in [*sorted(covered.astype(int).tolist()), (row.sites, row.sites)]:
        if start > free:
            yield row._replace(left=row.left + free * row.spacing, sites=start - free)
        free = max(free, end)


def check_room(path: Path, rows: Rows, sizes: np.ndarray, lines: list[Line]) -> None:
    """Refuse cells that plainly cannot be placed. `lines` are theirs in the .nodes file."""
    needs, room = rows.sites_for(sizes[:, 0]), rows.sites.sum()
    if (needed := needs.sum(dtype=float)) > room:
        raise InputError(
            f"{path}:1: the cells need {needed:,.0f} sites, and only {room:,} are free"
        )
    if sizes[:, 1].max() > rows.height.min() * (1 + SLACK):
        raise lines[sizes[:, 1].argmax()].error(
            f"this cell is higher than a row ({rows.height.min():g}); movable macros are not "
            "supported, so mark it `terminal` and give its position in the .pl file"
        )
    if needs.max() > rows.sites.max():
        raise lines[needs.argmax()].error("this cell is wider than every row")
