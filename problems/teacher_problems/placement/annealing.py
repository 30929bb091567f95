"""The annealer's inner loop."""

from typing import NamedTuple

import numpy as np

from teacher import kernel
from teacher_problems.kernels import subroutine
from teacher_problems.placement.exchanging import LONGEST_PLAN, mark, try_plan, write_plan
from teacher_problems.placement.floor import EXCESS, Floor, Layout
from teacher_problems.placement.overlapping import occupy, position, try_jump, update_prices
from teacher_problems.placement.wires import (
    Wires,
    centre_of_neighbours,
    growth,
    mirror_offsets,
    put_pins,
    watch_outermost,
)

SPREAD, SQUEEZE, REFINE = range(3)
DIRECTED = 3  # one jump in so many starts among the cell's neighbours
GAIN = 0.3  # of the temperature's controller
HOTTEST = 5  # in windows; where acceptance cannot reach its target, heat would grow without end
HEAT_WEIGHT = 0.3  # the part of the penalties' weight that follows the temperature
NOISE = 1e-3  # in sites: a smaller change of cost says nothing about the temperature
TRIALS_A_CALL = 2_000_000  # a kernel cannot hear Ctrl-C


class Progress(NamedTuple):
    temperature: float
    moves: int = 0
    rejected: int = 0  # moves of cells that a mirror would change
    bin_weight: float = 0.0  # these two, as in the last sweep
    row_weight: float = 0.0


def anneal(
    floor: Floor,
    layout: Layout,
    wires: Wires,
    sweeps: np.ndarray,
    draws: np.ndarray,
    stage: int,
    orientation_ratio: int,
    temperature: float,
) -> tuple[float, int]:
    """Run the sweeps. Return the last temperature, and the moves tried, counted by the cell."""
    progress, step = Progress(temperature), max(TRIALS_A_CALL // len(layout.widths), 1)
    _enter(floor, layout, wires, stage, 1.0)
    for start in range(0, len(sweeps), step):
        some = sweeps[start : start + step]
        progress = Progress(
            *_sweep(floor, layout, wires, some, draws, stage, orientation_ratio, progress)
        )
    _enter(floor, layout, wires, stage, -1.0)
    return progress.temperature, progress.moves


@kernel(fastmath=True)
def _sweep(
    floor: Floor,
    layout: Layout,
    wires: Wires,
    sweeps: np.ndarray,
    draws: np.ndarray,
    stage: int,
    orientation_ratio: int,
    progress: Progress,
) -> tuple[float, int, int, float, float]:
    """The new progress is a plain tuple: numba crashes on returning a named one after Ctrl-C."""
    plan = np.empty((LONGEST_PLAN, 3), np.int64)
    temperature, moves, rejected, bin_weight, row_weight = progress
    for sweep in sweeps:
        if stage == SQUEEZE and _rows_fit(layout):
            break
        temperature = min(temperature, HOTTEST * (sweep.reach + sweep.rise * floor.pitch))
        if stage != REFINE:
            weight = sweep.bin_weight * floor.bin_width + HEAT_WEIGHT * temperature
            share = sweep.row_weight
            update_prices(layout.bins, bin_weight / weight if bin_weight else 1.0)
            update_prices(layout.loads, row_weight / (share * weight) if row_weight else 1.0)
            bin_weight, row_weight = weight, share * weight
        watch_outermost(wires)
        tried = accepted = 0
        for cell in range(len(layout.widths)):
            draw = np.uintp(sweep.first_draw + cell)
            is_directed = stage == SPREAD and draw % np.uintp(DIRECTED) == 0
            along, across = sweep.reach * draws[draw, 0], sweep.rise * draws[draw, 1]
            row, target = _aim(floor, layout, wires, cell, along, across, is_directed)
            allowed = temperature * draws[draw, 2]
            if stage == REFINE:
                way = 1 if draw & np.uintp(1) else -1
                count = write_plan(floor, layout, plan, cell, row, target, way)
                is_accepted, rise = try_plan(floor, layout, wires, plan, count, allowed)
                moves += count
            else:
                is_accepted, rise = try_jump(
                    floor, layout, wires, cell, row, target, allowed, bin_weight, row_weight
                )
                moves += 1
            tried += abs(rise) > NOISE
            accepted += is_accepted & (abs(rise) > NOISE)
            if wires.is_lopsided[cell] and not is_accepted:
                rejected += 1
                if rejected % orientation_ratio == 0:
                    _try_mirror(floor, layout, wires, cell, temperature * draws[cell, 2])
                    moves += 1
        temperature *= ((sweep.acceptance * tried + 1) / (accepted + 1)) ** GAIN
    return temperature, moves, rejected, bin_weight, row_weight


@kernel(fastmath=True)
def _enter(floor: Floor, layout: Layout, wires: Wires, stage: int, sign: float) -> None:
    """Enter the cells in the tables that the stage keeps up; sign -1 empties the bins again."""
    for cell in range(len(layout.widths)):
        row, site = layout.rows[cell], layout.sites[cell]
        x, y = position(floor, layout, cell, row, site)
        put_pins(wires, cell, x, y)
        if stage == REFINE:
            mark(layout, cell, cell)
        else:
            occupy(layout, row, site / floor.bin_width, layout.widths[cell] / floor.bin_width, sign)


@subroutine
def _rows_fit(layout: Layout) -> bool:
    excess = 0.0
    for row in range(len(layout.loads)):
        excess = max(excess, layout.loads[row, EXCESS])
    return excess < 1e-6


@subroutine
def _aim(
    floor: Floor,
    layout: Layout,
    wires: Wires,
    cell: int,
    along: float,
    across: float,
    is_directed: bool,
) -> tuple[int, int]:
    """The row and site that lie a step from the cell, or from the centre of its neighbours."""
    row = np.uintp(layout.rows[cell])
    x, _ = position(floor, layout, cell, row, layout.sites[cell])
    height = float(floor.levels[row])
    if is_directed and wires.first_pins[cell] < wires.first_pins[cell + 1]:
        x, y = centre_of_neighbours(wires, cell)
        height = y / floor.pitch
    x = _reflect(x + along + np.copysign(0.5, along), floor.width)
    level = np.uintp(_reflect(height + across + 0.5, len(floor.first_rows) - 1.0))
    found = floor.first_rows[level]
    last = floor.first_rows[level + np.uintp(1)] - 1
    while found < last and x > floor.shifts[found] + floor.ends[found]:
        found += 1
    site = int(x - floor.shifts[found])
    return found, min(max(site, floor.starts[found]), floor.ends[found] - 1)


@subroutine
def _reflect(place: float, end: float) -> float:
    """A point beyond 0 or the end comes back inside."""
    return min(max(end - abs(end - abs(place)), 0.0), end - 0.5)


@subroutine
def _try_mirror(floor: Floor, layout: Layout, wires: Wires, cell: int, allowed: float) -> None:
    x, y = position(floor, layout, cell, layout.rows[cell], layout.sites[cell])
    mirror_offsets(wires, cell)
    if growth(wires, cell, x, y) < allowed:
        layout.is_mirrored[cell] = not layout.is_mirrored[cell]
        put_pins(wires, cell, x, y)
    else:
        mirror_offsets(wires, cell)
