"""Circuits known only by their connections: MCNC netlists, and generated ones.

Sizes and rows are made up. A cell is 20 wide for each pin and 100 high, a channel as high as a
cell lies between the rows, and the core is about square, with 2% of its sites to spare.
"""

from collections.abc import Iterator

import numpy as np

from teacher_problems.placement.circuit import Circuit, Rows
from teacher_problems.reading import Line

PIN_WIDTH, HEIGHT, ROW_PITCH, SPARE = 20.0, 100.0, 200.0, 0.02
PAD_SCALE = 100  # pads are given on a square of this side
MAX_NODES = 1_000_000


def from_connections(cells: int, pins: np.ndarray, pad_points: np.ndarray) -> Circuit:
    """`pins` has a row for each pin: its net and its node. Pads come after the cells."""
    nets, nodes = pins[np.argsort(pins[:, 0], kind="stable")].T
    sites = np.maximum(np.bincount(nodes, minlength=cells)[:cells], 1)
    count = max(round(np.sqrt(sites.sum() * PIN_WIDTH / ROW_PITCH)), 1)
    length = max(int(np.ceil(sites.sum() * (1 + SPARE) / count)), sites.max())
    bottoms = np.arange(count) * ROW_PITCH
    rows = Rows(np.zeros(count), bottoms, np.full(count, HEIGHT), np.full(count, length), PIN_WIDTH)
    core = np.array([length * PIN_WIDTH, bottoms[-1] + HEIGHT])
    sizes = np.column_stack([sites * PIN_WIDTH, np.full(cells, HEIGHT)])
    pads = len(pad_points)
    return Circuit(
        names=[f"c{i + 1}" for i in range(cells)] + [f"p{i + 1}" for i in range(pads)],
        cells=cells,
        sizes=np.pad(sizes, ((0, pads), (0, 0))),
        corners=np.pad((pad_points * core / PAD_SCALE).round(), ((cells, 0), (0, 0))),
        marks=["N /FIXED"] * pads,
        pin_nets=np.unique(nets, return_inverse=True)[1],
        pin_nodes=np.ascontiguousarray(nodes),
        pin_offsets=np.zeros((len(nodes), 2)),
        rows=rows,
    )


def random_circuit(cells: int, seed: int) -> Circuit:
    """Each cell of a hidden grid drives a net. As in real logic, most sinks are near, a few far."""
    rng = np.random.default_rng(seed)
    side = int(np.ceil(np.sqrt(cells)))
    drivers = np.repeat(np.arange(cells), np.minimum(rng.zipf(2.2, cells), 4 * side))
    steps = (1 + 2 * rng.pareto(1.5, len(drivers))) * np.exp(2j * np.pi * rng.random(len(drivers)))
    points = np.column_stack(np.divmod(drivers, side)) + np.column_stack([steps.real, steps.imag])
    ys, xs = (side - 1 - abs(points.round() % (2 * side) - side + 0.5).astype(int)).T
    sinks = (ys * side + xs) % cells
    pad_points = rng.random((2 * side, 2))
    pad_points[np.arange(2 * side), np.arange(2 * side) % 2] = rng.integers(2, size=2 * side)
    pad_nets = ((pad_points * (side - 1)).round().astype(int) @ [1, side]) % cells
    nets = np.concatenate([np.arange(cells), drivers, pad_nets])
    labels = np.append(rng.permutation(cells), cells + np.arange(2 * side))
    nodes = labels[np.concatenate([np.arange(cells), sinks, cells + np.arange(2 * side)])]
    pins = np.unique(np.column_stack([nets, nodes]), axis=0)
    return from_connections(cells, pins, pad_points * PAD_SCALE)


def read_netlist(lines: list[Line]) -> Circuit:
    """`cells nets`; `cell count net...` for each cell; `pads`; `pad net x y` for each pad."""
    start = next((i for i, line in enumerate(lines) if line.starts_with_number), None)
    if start is None or len(lines[start].fields) != 2:  # a title may come first
        raise lines[start or 0].error(
            "not a Bookshelf .aux file, nor a netlist that starts with `cells nets`"
        )
    header, rest = lines[start], iter(lines[start + 1 :])
    cells = header.whole(header.fields[0], "the number of cells", 1, MAX_NODES)
    nets = header.whole(header.fields[1], "the number of nets", 1)
    pins = []
    for cell, line in _numbered(rest, header, cells, "cell"):
        listed = line.fields[2:]
        if len(line.fields) < 2 or line.whole(line.fields[1], "a count of nets") != len(listed):
            raise line.error("expected `cell count net...`, with as many nets as the count says")
        pins += [(line.whole(net, "a net", 1, nets), cell) for net in listed]

    if (header := next(rest, lines[0])) is lines[0]:
        raise lines[-1].error("the file ends before the number of pads")
    pads = header.whole(header.expect("pads")[0], "the number of pads", 0, MAX_NODES)
    points = np.zeros((pads, 2))
    for pad, line in _numbered(rest, header, pads, "pad"):
        _, net, *point = line.expect("pad net x y")
        pins.append((line.whole(net, "a net", 1, nets), cells + pad))
        points[pad] = [line.number(field, "a pad's x or y", 0, PAD_SCALE) for field in point]
    if extra := next(rest, None):
        raise extra.error(f"this line comes after the last of the {pads} pads")
    return from_connections(cells, np.array(pins, np.int64).reshape(-1, 2), points)


def _numbered(
    lines: Iterator[Line], header: Line, count: int, kind: str
) -> Iterator[tuple[int, Line]]:
    """The next `count` lines, which number themselves from 1 in any order."""
    seen: set[int] = set()
    for _, line in zip(range(count), lines, strict=False):
        number = line.whole(line.fields[0], f"a {kind}'s number", 1, count)
        if number in seen:
            raise line.error(f"{kind} {number} is listed twice")
        seen.add(number)
        yield number - 1, line
    if len(seen) < count:
        raise header.error(f"this line promises {count} {kind}s, but the file lists {len(seen)}")
