"""What the sizes seen so far, and the open bins, say about the room that a bin will end with.

Sizes and rooms are counted in cells here, so that the work does not grow with the capacity.
"""

from typing import NamedTuple

import numpy as np

from teacher import kernel
from teacher_problems.kernels import subroutine

MOST_CELLS = 200  # up to this capacity, a cell is one unit of size
PATIENCE = 100  # a lone bin expects to be offered so many items, and half of those seen so far
PRIOR = 200  # imagined items, spread evenly over the range of the real ones
REACH = 0.02  # a bin whose room differs by this share of the capacity is 1/e of a rival


class Forecast(NamedTuple):
    """Each array but the last has an entry for each cell."""

    met: np.ndarray  # the items so far of this size
    fits: np.ndarray  # the share of them that fit in this room
    lone_waste: np.ndarray  # the share of this room that a bin without rivals is left with
    rivals: np.ndarray  # the open bins with about this room
    rivalry: np.ndarray  # what one bin adds to `rivals`, centred on its own room


@kernel
def new_forecast(capacity: int) -> Forecast:
    cells = min(capacity, MOST_CELLS)
    rivalry = np.empty(2 * cells + 1)
    for cell in range(len(rivalry)):
        rivalry[cell] = np.exp(-abs(cell - cells) / (REACH * cells))
    met, fits, rivals = np.zeros(cells + 1), np.zeros(cells + 1), np.zeros(cells + 1)
    return Forecast(met, fits, np.ones(cells + 1), rivals, rivalry)


@kernel(fastmath={"reassoc"})
def revise(forecast: Forecast, seen: int) -> None:
    """Bring `fits` and `lone_waste` up to date with `met`.

    A lone bin is offered items like those met, for a random time, and takes each one that lowers
    the room that it expects to end with. That is a problem of optimal stopping for each room.
    """
    met, cells = forecast.met, len(forecast.met) - 1
    least, most = 1, cells
    while not met[least]:
        least += 1
    while not met[most]:
        most -= 1
    offers, to_come = np.zeros(cells + 1), PATIENCE + seen / 2
    for size in range(least, most + 1):
        offers[size] = (met[size] + PRIOR / (most + 1 - least)) * to_come / (seen + PRIOR)
    ends = np.zeros(cells + 1)  # by falling room, so that the inner loop runs forwards
    fitting = 0.0
    for room in range(1, cells + 1):
        fitting += met[room]
        end = forecast.lone_waste[room] * room
        for _ in range(3):  # policy iteration, from the last forecast
            ways, total = 1.0, float(room)
            for size in range(least, min(room, most) + 1):
                after = ends[np.uintp(cells - room + size)]
                taken = offers[np.uintp(size)] * (after < end)
                ways += taken
                total += taken * after
            end = total / ways
        ends[cells - room] = end
        forecast.fits[room], forecast.lone_waste[room] = fitting / seen, end / room


@subroutine
def count_rival(forecast: Forecast, cell: int, change: int) -> None:
    """A bin has come to this cell (+1), or left it (-1)."""
    rivals, start = forecast.rivals, len(forecast.rivals) - 1 - cell
    for other in range(len(rivals)):
        rivals[other] += change * forecast.rivalry[np.uintp(start + other)]


@subroutine
def wasted_share(forecast: Forecast, cell: int, newcomers: int) -> float:
    """Rivals share the offers, so the odds of waste grow in proportion to their number."""
    alone = forecast.lone_waste[np.uintp(cell)]
    odds = alone * (forecast.rivals[np.uintp(cell)] + newcomers)
    return odds / (odds + (1 - alone))
