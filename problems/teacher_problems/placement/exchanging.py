"""The moves of a legal layout, which leave it legal.

A plan is a table of the cells to move, each with its new row and site. The functions that write
one return its length, or 0 if the move cannot be made.
"""

import numpy as np

from teacher_problems.kernels import subroutine
from teacher_problems.placement.floor import GAP, WALL, Floor, Layout
from teacher_problems.placement.overlapping import position
from teacher_problems.placement.wires import Wires, growth, put_pins

LONGEST_PLAN = 6
NEAR = 3  # in bin widths


@subroutine
def write_plan(
    floor: Floor, layout: Layout, plan: np.ndarray, cell: int, row: int, target: int, way: int
) -> int:
    """`way` is 1 for rightwards or -1 for leftwards, where the target leaves a choice."""
    distance = target - layout.sites[cell] - (layout.widths[cell] >> 1)
    if layout.owners[target] == cell:
        return _push(layout, plan, cell, way)
    if (
        row == layout.rows[cell]
        and abs(distance) < layout.widths[cell] / 2 + NEAR * floor.bin_width
    ):
        return _overtake(layout, plan, cell, target, 1 if distance > 0 else -1)
    return _swap_runs(layout, plan, cell, row, target, way)


@subroutine
def _push(layout: Layout, plan: np.ndarray, cell: int, way: int) -> int:
    """The cell goes one site on, and so do those between it and the next gap."""
    site, count = _rear(layout, cell, way), 0
    while layout.owners[site] != GAP:
        other = layout.owners[site]
        if other == WALL or count == LONGEST_PLAN:
            return 0
        count = _note(layout, plan, count, other, layout.rows[cell], way)
        site += way * layout.widths[other]
    return count


@subroutine
def _overtake(layout: Layout, plan: np.ndarray, cell: int, target: int, way: int) -> int:
    """The cell passes all up to the target, and those that it passes move back."""
    site = start = _rear(layout, cell, -way) + way
    row, count = layout.rows[cell], 0
    while (target - site) * way >= 0:
        other = layout.owners[site]
        if other == GAP:
            site += way
        elif count == LONGEST_PLAN - 1:
            return 0
        else:
            count = _note(layout, plan, count, other, row, -way * layout.widths[cell])
            site += way * layout.widths[other]
    return _note(layout, plan, count, cell, row, site - start)


@subroutine
def _swap_runs(layout: Layout, plan: np.ndarray, cell: int, row: int, target: int, way: int) -> int:
    """Runs of cells and gaps grow from the cell and the target until they are equally long."""
    here, other = _rear(layout, cell, way), layout.owners[target]
    there = target if other == GAP else _rear(layout, other, way)
    count = length_here = length_there = 0
    while length_here != length_there or not count:
        is_here = length_here <= length_there
        other = layout.owners[here + way * length_here if is_here else there + way * length_there]
        if other == WALL or count == LONGEST_PLAN:
            return 0
        width = 1
        if other != GAP:
            new_row, shift = (row, there - here) if is_here else (layout.rows[cell], here - there)
            count, width = _note(layout, plan, count, other, new_row, shift), layout.widths[other]
        length_here += width * is_here
        length_there += width * (not is_here)
    return count if abs(there - here) >= length_here else 0


@subroutine
def _rear(layout: Layout, cell: int, way: int) -> int:
    return layout.sites[cell] + (layout.widths[cell] - 1) * (way < 0)


@subroutine
def _note(layout: Layout, plan: np.ndarray, count: int, cell: int, row: int, shift: int) -> int:
    plan[count, 0], plan[count, 1], plan[count, 2] = cell, row, layout.sites[cell] + shift
    return count + 1


@subroutine
def try_plan(
    floor: Floor, layout: Layout, wires: Wires, plan: np.ndarray, count: int, allowed: float
) -> tuple[bool, float]:
    """Whether the plan was carried out, and the rise in wire cost that this meant."""
    rise = 0.0
    for step in range(count):
        cell = np.uint32(plan[step, 0])
        x, y = position(floor, layout, cell, plan[step, 1], plan[step, 2])
        rise += growth(wires, cell, x, y)
        put_pins(wires, cell, x, y)
    if rise >= allowed:
        for step in range(count):
            cell = np.uint32(plan[step, 0])
            x, y = position(floor, layout, cell, layout.rows[cell], layout.sites[cell])
            put_pins(wires, cell, x, y)
        return False, rise
    for step in range(count):
        mark(layout, plan[step, 0], GAP)
    for step in range(count):
        cell = np.uint32(plan[step, 0])
        layout.rows[cell], layout.sites[cell] = plan[step, 1], plan[step, 2]
        mark(layout, cell, cell)
    return True, rise


@subroutine
def mark(layout: Layout, cell: int, owner: int) -> None:
    for site in range(layout.sites[cell], layout.sites[cell] + layout.widths[cell]):
        layout.owners[np.uintp(site)] = owner
