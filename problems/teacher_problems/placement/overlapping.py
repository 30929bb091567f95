"""The move while cells may overlap: one cell goes anywhere, and pays for the crowd it joins.

A bin or a row costs the square of its excess plus its price, where that sum is positive. Prices
rise while there is an excess (an augmented Lagrangian), so light weights spread the cells evenly.
"""

import numpy as np

from teacher_problems.kernels import subroutine
from teacher_problems.placement.floor import EXCESS, PRICE, Floor, Layout
from teacher_problems.placement.wires import Wires, growth, put_pins

PRICE_RATE = 0.05


@subroutine
def position(floor: Floor, layout: Layout, cell: int, row: int, site: int) -> tuple[float, float]:
    """The centre of the stretch of row that the cell would take from this site on."""
    return floor.shifts[np.uintp(row)] + site + layout.widths[cell] / 2, floor.ys[np.uintp(row)]


@subroutine
def try_jump(
    floor: Floor,
    layout: Layout,
    wires: Wires,
    cell: int,
    row: int,
    target: int,
    allowed: float,
    bin_weight: float,
    row_weight: float,
) -> tuple[bool, float]:
    """Whether the cell went to the target, and the rise in wire cost that this meant."""
    width, old_row, old_site = layout.widths[cell], layout.rows[cell], layout.sites[cell]
    site = min(max(target - (width >> 1), floor.starts[row]), floor.ends[row] - width)
    if site < floor.starts[row]:
        return False, 0.0
    x, y = position(floor, layout, cell, row, site)
    rise, scale = growth(wires, cell, x, y), 1 / floor.bin_width
    size = width * scale
    occupy(layout, old_row, old_site * scale, size, -1.0)
    penalty = bin_weight * (
        _crowding(layout, site * scale, size) - _crowding(layout, old_site * scale, size)
    ) + row_weight * (_charge(layout.loads, row, size) - _charge(layout.loads, old_row, size))
    is_accepted = rise + penalty < allowed
    if is_accepted:
        layout.rows[cell], layout.sites[cell] = row, site
        put_pins(wires, cell, x, y)
    occupy(layout, layout.rows[cell], layout.sites[cell] * scale, size, 1.0)
    return is_accepted, rise


@subroutine
def occupy(layout: Layout, row: int, left: float, size: float, sign: float) -> None:
    """Add a cell to its row and its bins, or take it away. Lengths are in bin widths."""
    layout.loads[np.uintp(row), EXCESS] += sign * size
    for step in range(int(size) + 2):
        layout.bins[np.uintp(int(left) + step), EXCESS] += sign * _share(left, size, step)


@subroutine
def _crowding(layout: Layout, left: float, size: float) -> float:
    total = 0.0
    for step in range(int(size) + 2):
        total += _charge(layout.bins, int(left) + step, _share(left, size, step))
    return total


@subroutine
def _share(left: float, size: float, step: int) -> float:
    """How much of a cell lies in the bin that is `step` after its first."""
    edge = np.floor(left) + step
    return max(min(left + size, edge + 1) - max(left, edge), 0.0)


@subroutine
def _charge(table: np.ndarray, place: int, added: float) -> float:
    before = table[np.uintp(place), EXCESS] + table[np.uintp(place), PRICE]
    return max(before + added, 0.0) ** 2 - max(before, 0.0) ** 2


@subroutine
def update_prices(table: np.ndarray, rescaling: float) -> None:
    """`rescaling` is the old weight over the new, so that a price keeps its force."""
    for place in range(len(table)):
        price = table[place, PRICE] + PRICE_RATE * table[place, EXCESS]
        table[place, PRICE] = max(price * rescaling, 0.0)
