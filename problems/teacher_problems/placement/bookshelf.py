"""Designs in the Bookshelf format: an .aux file that names .nodes, .nets, .pl and .scl files."""

from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

import numpy as np

from teacher import InputError
from teacher_problems.placement.bookshelf_lines import Sheet, length, read_sheet
from teacher_problems.placement.bookshelf_rows import check_room, read_rows
from teacher_problems.placement.circuit import Circuit, Paths
from teacher_problems.placement.netlists import MAX_NODES
from teacher_problems.reading import Line

MAX_PINS = 2**24 - 1  # the annealer keeps a pin's number in 24 bits
TURNS = {  # what each orientation multiplies x + iy by, before F mirrors it left to right
    "N": 1, "W": 1j, "S": -1, "E": -1j, "FN": 1, "FW": -1j, "FS": -1, "FE": 1j,
}  # fmt: skip
FIXINGS = {"terminal": "FIXED", "terminal_ni": "FIXED_NI"}  # a kind of node, as a .pl file says it


class Node(NamedTuple):
    line: Line
    size: tuple[float, float]
    kind: str  # "", "terminal", or "terminal_ni" for one that cells may lie under


class Place(NamedTuple):
    corner: tuple[float, float] = (0.0, 0.0)
    orientation: str = "N"
    kind: str = ""  # as a node's, if the place is fixed


def read_bookshelf(aux: Line) -> Circuit:
    """`aux` is the line `RowBasedPlacement : FILE...`. Weights (.wts) are not read."""
    files = _named_files(aux)
    nodes = _read_nodes(read_sheet(files[".nodes"]))
    places = read_pl(files[".pl"], nodes) if ".pl" in files else {}
    fixed = {
        name: kind
        for name, node in nodes.items()
        if (kind := node.kind or places.get(name, Place()).kind)
    }
    if lost := next((name for name in fixed if name not in places), None):
        raise nodes[lost].line.error(f"{lost} is a terminal, but no .pl file gives its position")
    cells = [name for name in nodes if name not in fixed]
    if not cells:
        raise InputError(f"{files['.nodes']}:1: there is no movable cell")
    names = cells + list(fixed)
    marks = [f"{places[name].orientation} /{FIXINGS[kind]}" for name, kind in fixed.items()]
    turned = ["N"] * len(cells) + [places[name].orientation for name in fixed]
    sizes = abs(_turn(np.array([nodes[name].size for name in names]), turned))
    corners = np.array([places.get(name, Place()).corner for name in names])
    is_block = np.array([fixed.get(name) == "terminal" for name in names])
    rows = read_rows(files[".scl"], corners[is_block], sizes[is_block])
    check_room(files[".scl"], rows, sizes[: len(cells)], [nodes[name].line for name in cells])

    pins, nets = _read_nets(read_sheet(files[".nets"]), {name: i for i, name in enumerate(names)})
    pin_nets, pin_nodes = pins[:, 0].astype(np.int64), pins[:, 1].astype(np.int64)
    offsets = _turn(pins[:, 2:], [turned[node] for node in pin_nodes])
    paths = _read_paths(read_sheet(files[".net"]), nets) if ".net" in files else None
    return Circuit(
        names, len(cells), sizes, corners, marks, pin_nets, pin_nodes, offsets, rows, paths
    )


def _named_files(aux: Line) -> dict[str, Path]:
    names = " ".join(aux.fields).replace(":", " ", 1).split()[1:]
    files = {Path(name).suffix.lower(): aux.path.parent / name for name in names}
    for suffix in (".nodes", ".nets", ".scl"):
        if suffix not in files:
            raise aux.error(f"no {suffix} file is named")
    for suffix in (".nodes", ".nets", ".scl", ".pl", ".net"):
        if suffix in files and not files[suffix].is_file():
            raise aux.error(f"there is no file {files[suffix]}")
    return files


def _read_nodes(sheet: Sheet) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    for line in sheet.lines:
        name, *rest = line.fields
        kind = rest.pop().lower() if rest and rest[-1].lower().startswith("terminal") else ""
        if kind and not rest:  # a terminal may be a point
            rest = ["0", "0"]
        if len(rest) != 2 or kind not in ("", *FIXINGS):
            raise line.error("expected `name width height`, then `terminal` for a fixed node")
        if name in nodes:
            raise line.error(f"{name} is listed twice")
        if len(nodes) == MAX_NODES:
            raise line.error(f"there are more than {MAX_NODES:,} nodes")
        size = length(line, rest[0], "a width", 0), length(line, rest[1], "a height", 0)
        nodes[name] = Node(line, size, kind)
    sheet.check("NumNodes", len(nodes))
    sheet.check("NumTerminals", sum(bool(node.kind) for node in nodes.values()))
    return nodes


def read_pl(path: str | Path, nodes: Container[str] | None = None) -> dict[str, Place]:
    """The place of each node in a .pl file. With `nodes`, a fixed one must be among them."""
    places: dict[str, Place] = {}
    for line in read_sheet(Path(path)).lines:
        name, *rest = line.fields
        words = " ".join(rest[2:]).replace("/", " ").upper().split()
        if len(rest) < 2 or not all(word in (*TURNS, *FIXINGS.values()) for word in words):
            raise line.error("expected `name left bottom`, then perhaps `: N` and `/FIXED`")
        if name in places:
            raise line.error(f"{name} is listed twice")
        kind = next((kind for kind, word in FIXINGS.items() if word in words), "")
        if kind and nodes is not None and name not in nodes:
            raise line.error(f"{name} is not in the .nodes file")
        places[name] = Place(
            (length(line, rest[0], "an x"), length(line, rest[1], "a y")),
            next((word for word in words if word in TURNS), "N"),
            kind,
        )
    return places


def _read_nets(sheet: Sheet, nodes: dict[str, int]) -> tuple[np.ndarray, dict[str, int]]:
    """A row for each pin (net, node, x offset, y offset), and the named nets' numbers."""
    lines = sheet.lines
    starts = [i for i, line in enumerate(lines) if line.keyword == "netdegree"]
    if lines and starts[:1] != [0]:
        raise lines[0].error("expected `NetDegree : pins`")
    if len(lines) - len(starts) > MAX_PINS:
        raise lines[-1].error(f"there are more than {MAX_PINS:,} pins")
    pins, names, net = [], {}, -1
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        header, listed = lines[start], lines[start + 1 : end]
        degree, *name = header.fields[1:] or [""]
        if header.whole(degree, "a net's degree") != len(listed):
            raise header.error(f"this line promises {degree} pins, but {len(listed)} follow")
        if listed:
            net += 1
            names.update(dict.fromkeys(name, net))
            pins += [(net, *_pin(line, nodes)) for line in listed]
    sheet.check("NumNets", len(starts))
    sheet.check("NumPins", len(pins))
    return np.array(pins, float).reshape(-1, 4), names


def _pin(line: Line, nodes: dict[str, int]) -> tuple[int, float, float]:
    name, *rest = line.fields
    if name not in nodes:
        raise line.error(f"{name} is not in the .nodes file")
    offset = rest[1:] if rest and rest[0].isalpha() else rest
    if len(offset) not in (0, 2):
        raise line.error("expected `node direction`, then perhaps `: dx dy`")
    dx, dy = offset or ("0", "0")
    return nodes[name], length(line, dx, "an offset"), length(line, dy, "an offset")


def _read_paths(sheet: Sheet, nets: dict[str, int]) -> Paths | None:
    """TimberWolf's `path NET... : least most priority`. Priority 0 turns a path off."""
    limits: list[float] = []
    links = []
    for line in sheet.lines:
        if line.keyword != "path" or len(line.fields) < 5:
            raise line.error("expected `path NET... : least most priority`")
        *names, least, most, priority = line.fields[1:]
        if unknown := [name for name in names if name not in nets]:
            raise line.error(f"no net in the .nets file is named {unknown[0]}")
        if length(line, least, "the least length", 0) or not length(line, most, "a limit", 0):
            raise line.error("a path's least length must be 0, and its most above 0")
        if line.whole(priority, "a priority"):
            links += [(len(limits), nets[name]) for name in names]
            limits.append(float(most))
    return Paths(np.array(limits), np.array(links)) if limits else None


def _turn(vectors: np.ndarray, orientations: list[str]) -> np.ndarray:
    turned = (vectors[:, 0] + 1j * vectors[:, 1]) * [TURNS[name] for name in orientations]
    signs = [-1 if name[0] == "F" else 1 for name in orientations]
    return np.column_stack([turned.real * signs, turned.imag])
