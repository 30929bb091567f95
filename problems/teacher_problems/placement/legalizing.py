"""From overlapping cells to a legal layout."""

import numpy as np

from teacher_problems.placement.floor import Floor, Layout

NEAREST_ROWS = 8
NEAREST_CELLS = 2000
PATIENCE = 200  # random exchanges, before the rows are given up as too full


def fit_rows(floor: Floor, layout: Layout, rng: np.random.Generator) -> bool:
    """Exchange cells until no row holds more than its length. False if that was not reached."""
    lengths, setbacks = floor.ends - floor.starts, 0
    while setbacks < PATIENCE:
        room = lengths - np.bincount(layout.rows, layout.widths, len(lengths))
        if room.min() >= 0:
            return True
        row = rng.choice(np.flatnonzero(room < 0))
        if not _relieve(floor, layout, row, room, rng):
            setbacks += 1
            cell = rng.choice(np.flatnonzero(layout.rows == row))
            _exchange(layout, cell, int(rng.integers(len(layout.widths))))
    return False


def _relieve(
    floor: Floor, layout: Layout, row: int, room: np.ndarray, rng: np.random.Generator
) -> bool:
    """Trade a cell for a narrower one, or for none, from a row with room for the difference."""
    middles = floor.shifts + (floor.starts + floor.ends) / 2
    distances = abs(floor.ys - floor.ys[row]) + abs(middles - middles[row])
    roomy = np.flatnonzero(room > 0)
    roomy = roomy[np.argsort(distances[roomy], kind="stable")[:NEAREST_ROWS]]
    givers = rng.permutation(np.flatnonzero(layout.rows == row))[:NEAREST_CELLS]
    takers = rng.permutation(np.flatnonzero(np.isin(layout.rows, roomy)))[:NEAREST_CELLS]
    xs = floor.shifts[layout.rows] + layout.sites
    rows = np.concatenate([layout.rows[takers], roomy])
    relief = layout.widths[givers, None] - np.pad(layout.widths[takers], (0, len(roomy)))
    travel = np.pad(abs(xs[givers, None] - xs[takers]), ((0, 0), (0, len(roomy))))
    travel += distances[rows]
    gains = np.where(relief <= room[rows], np.minimum(relief, -room[row]) / (1 + travel), 0)
    if gains.max(initial=0) <= 0:
        return False
    giver, taker = np.unravel_index(gains.argmax(), gains.shape)
    if taker < len(takers):
        _exchange(layout, givers[giver], takers[taker])
    else:
        cell = givers[giver]
        layout.rows[cell], layout.sites[cell] = rows[taker], xs[cell] - floor.shifts[rows[taker]]
    return True


def _exchange(layout: Layout, first: int, second: int) -> None:
    for values in (layout.rows, layout.sites):
        values[[first, second]] = values[[second, first]]


def pack_rows(floor: Floor, layout: Layout) -> None:
    """Remove the overlaps in rows that fit, keeping the order, with the least longest shift."""
    order = np.lexsort((2 * layout.sites + layout.widths, layout.rows))
    rows, widths = layout.rows[order], layout.widths[order]
    before, loads = widths.cumsum() - widths, np.bincount(rows, widths, len(floor.ends)).astype(int)
    # No cells overlap if the number of sites without a cell before each one never falls.
    least, most = floor.starts - (loads.cumsum() - loads), floor.ends - loads.cumsum()
    free = np.clip(layout.sites[order] - before, least[rows], most[rows])
    pushed_right = np.maximum.accumulate(free)
    pushed_left = np.minimum.accumulate(free[::-1])[::-1]
    layout.sites[order] = before + (pushed_right + pushed_left) // 2
