"""The rows and cells as the annealer sees them.

All rows lie end to end on one line of sites, with walls between them. A site here is as wide as
the cells' widths allow, and is the unit of length. A level is all the rows at one height.
"""

from typing import NamedTuple

import numpy as np

from teacher_problems.placement.circuit import Circuit

GAP, WALL = -1, -2
BIN_WIDTH = 0.9  # of the mean cell
MOST_BINS = 300  # for each cell, or a nearly empty chip would cost time by its size


class Floor(NamedTuple):
    starts: np.ndarray  # each row's first site
    ends: np.ndarray  # the wall after its last
    shifts: np.ndarray  # what to add to one of its sites to get an x
    ys: np.ndarray
    levels: np.ndarray
    first_rows: np.ndarray  # of each level, and one past the last
    width: float
    pitch: float  # the mean distance between levels
    bin_width: float
    unit: float  # the site's width in the circuit's own units


class Layout(NamedTuple):
    widths: np.ndarray
    sites: np.ndarray  # each cell's leftmost
    rows: np.ndarray
    is_mirrored: np.ndarray
    owners: np.ndarray  # of each site: a cell, GAP or WALL; kept up once the layout is legal
    bins: np.ndarray  # EXCESS and PRICE, in bin widths; kept up until then
    loads: np.ndarray  # the same for each row


EXCESS, PRICE = 0, 1


def lay_floor(circuit: Circuit) -> tuple[Floor, np.ndarray]:
    """The floor, and the cells' widths on it."""
    rows = circuit.rows
    widths = rows.sites_for(circuit.sizes[: circuit.cells, 0])
    common = np.gcd.reduce(widths)
    widths, lengths, unit = widths // common, rows.sites // common, common * rows.spacing
    bin_width = max(BIN_WIDTH * widths.mean(), lengths.sum() / (MOST_BINS * len(widths)), 1)
    walls = int(2 * bin_width) + 1  # so thick that no bin serves two rows
    ends = np.cumsum(lengths + walls)
    ys = (rows.bottom - rows.bottom[0]) / unit
    level_ys, first_rows, levels = np.unique(ys, return_index=True, return_inverse=True)
    floor = Floor(
        starts=ends - lengths,
        ends=ends,
        shifts=(rows.left - rows.left.min()) / unit - (ends - lengths),
        ys=ys,
        levels=levels,
        first_rows=np.append(first_rows, len(ys)),
        width=float((rows.right.max() - rows.left.min()) / unit),
        pitch=float(np.diff(level_ys).mean() if len(level_ys) > 1 else 1),
        bin_width=float(bin_width),
        unit=float(unit),
    )
    return floor, widths


def scatter(floor: Floor, widths: np.ndarray, rng: np.random.Generator) -> Layout:
    """The cells at random, overlapping. The bins and loads are those of empty rows."""
    lengths = floor.ends - floor.starts
    rows = rng.choice(len(lengths), len(widths), p=lengths / lengths.sum())
    rows[widths > lengths[rows]] = lengths.argmax()
    sites = rng.integers(floor.starts[rows], floor.ends[rows] - widths + 1)
    owners = np.full(floor.ends[-1] + int(3 * floor.bin_width) + 1, WALL, np.int32)
    for start, end in zip(floor.starts, floor.ends, strict=True):
        owners[start:end] = GAP
    row_edges = np.column_stack([floor.starts, floor.ends]).ravel()
    room_before = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()]).ravel()
    bin_edges = np.arange(0, len(owners) + floor.bin_width, floor.bin_width)
    room = np.diff(np.interp(bin_edges, row_edges, room_before))
    bins, loads = (np.outer(-sizes / floor.bin_width, [1, 0]) for sizes in (room, lengths))
    return Layout(widths, sites, rows, np.zeros(len(widths), bool), owners, bins, loads)


def corners(circuit: Circuit, floor: Floor, layout: Layout) -> np.ndarray:
    """Each cell's left and bottom, in the circuit's own units."""
    lefts = circuit.rows.left[layout.rows] + (layout.sites - floor.starts[layout.rows]) * floor.unit
    return np.column_stack([lefts, circuit.rows.bottom[layout.rows]])
