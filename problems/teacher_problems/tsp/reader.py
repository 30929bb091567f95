"""Symmetric TSPLIB files."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from teacher_problems.reading import Line, read_lines
from teacher_problems.tsp.metrics import METRICS
from teacher_problems.tsp.roads import RoadMap, road_map

MAX_CITIES = 2000
MAX_DISTANCE = 10**9  # keeps the penalised length of a tour exact in a float
WORK_LIMIT = 10_000_000  # nodes times cities squared: a few milliseconds

# The cells that each format lists, row by row. In a symmetric matrix a column is a row.
LAYOUTS: dict[str, Any] = {
    "FULL_MATRIX": lambda row, _: np.ones(row.shape, bool),
    **dict.fromkeys(("UPPER_ROW", "LOWER_COL"), np.less),
    **dict.fromkeys(("LOWER_ROW", "UPPER_COL"), np.greater),
    **dict.fromkeys(("UPPER_DIAG_ROW", "LOWER_DIAG_COL"), np.less_equal),
    **dict.fromkeys(("LOWER_DIAG_ROW", "UPPER_DIAG_COL"), np.greater_equal),
}
SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")
SETTINGS = ("TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT")


class Entries:
    """A file's keywords, each with its line and the lines of numbers under it."""

    def __init__(self, path: Path) -> None:
        lines = read_lines(path)
        self.first_line = lines[0]
        self.entries: dict[str, tuple[Line, list[Line]]] = {}
        section: list[Line] | None = None
        for line in lines:
            if line.starts_with_number and section is not None:
                section.append(line)
                continue
            words = [word for word in re.split(r"[\s:=]+", " ".join(line.fields).upper()) if word]
            key = words[0] if words else ""
            if key in self.entries:
                raise line.error(f"a second {key}; a file holds one instance")
            if key.endswith("_SECTION") and key not in SECTIONS:
                raise line.error(f"{key} is not part of a plain symmetric TSP instance")
            if key in SECTIONS or key in SETTINGS:
                self.entries[key] = (line._replace(fields=words), [])
            elif section is not None and key not in ("EOF", "COMMENT"):
                raise line.error(f"expected numbers or a keyword, found {line.fields[0]!r}")
            section = self.entries[key][1] if key in SECTIONS else None

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def __getitem__(self, key: str) -> tuple[Line, list[Line]]:
        if key not in self.entries:
            raise self.first_line.error(f"not a complete TSPLIB instance: it has no {key}")
        return self.entries[key]

    def choice(self, key: str, supported: Collection[str]) -> str:
        line, _ = self[key]
        value = line.fields[1] if len(line.fields) > 1 else ""
        if value not in supported:
            raise line.error(f"{key} must be {' or '.join(supported)}, not {value!r}")
        return value


def read_tsplib(path: Path) -> RoadMap:
    entries = Entries(path)
    if "TYPE" in entries:
        entries.choice("TYPE", ["TSP"])
    line, _ = entries["DIMENSION"]
    cities = line.whole(line.expect("DIMENSION cities")[1], "DIMENSION", 3, MAX_CITIES)
    kind = entries.choice("EDGE_WEIGHT_TYPE", [*METRICS, "EXPLICIT"])
    if kind == "EXPLICIT":
        layout = entries.choice("EDGE_WEIGHT_FORMAT", LAYOUTS)
        distances = _matrix(*entries["EDGE_WEIGHT_SECTION"], layout, cities)
    else:
        distances = METRICS[kind](_points(*entries["NODE_COORD_SECTION"], cities))
    return road_map(distances, WORK_LIMIT // cities**2)


def _points(heading: Line, lines: list[Line], cities: int) -> np.ndarray:
    points = np.full((cities, 2), np.nan)
    for line in lines:
        name, *place = line.expect("city x y")
        city = line.whole(name, "a city's number", 1, cities) - 1
        if not np.isnan(points[city, 0]):
            raise line.error(f"city {name} is listed twice")
        points[city] = [line.number(x, "a coordinate", -MAX_DISTANCE, MAX_DISTANCE) for x in place]
    if len(lines) != cities:
        raise heading.error(f"DIMENSION promises {cities} cities, but this lists {len(lines)}")
    return points


def _matrix(heading: Line, lines: list[Line], layout: str, cities: int) -> np.ndarray:
    is_listed = np.fromfunction(LAYOUTS[layout], (cities, cities))
    weights = [line.whole(x, "a distance", 0, MAX_DISTANCE) for line in lines for x in line.fields]
    if len(weights) != is_listed.sum():
        needed = f"{layout} on {cities} cities needs {is_listed.sum()} distances"
        raise heading.error(f"{needed}, but this lists {len(weights)}")
    distances = np.zeros((cities, cities))
    distances[is_listed] = weights
    distances = np.where(is_listed, distances, distances.T)
    for first, second in np.argwhere(distances != distances.T)[:1] + 1:
        raise heading.error(f"cities {first} and {second} have a different distance each way")
    return distances
