"""What the sizes seen so far say about the room that a bin will end with.

Sizes and rooms are counted in cells, so that the work does not grow with the capacity.
"""

import numpy as np

from teacher import kernel

MOST_CELLS = 200  # up to this capacity, a cell is one unit of size
_PRIOR = 100.0  # imagined items, spread evenly over the range of the real ones


@kernel(fastmath=True)
def forecast(counts: np.ndarray, fits: np.ndarray, waste: np.ndarray) -> None:
    """From the items' `counts` by size, fill in `fits` and improve `waste`, both by room.

    A bin is offered items like those seen, for a random time, and takes each one that lowers the
    room that it expects to end with. `waste` is that room as a share of the room that it has.
    """
    cells, seen = len(counts) - 1, counts.sum()
    met = counts.nonzero()[0]
    least, most = met[0], met[-1]
    offers = counts.astype(np.float64)
    offers[least : most + 1] += _PRIOR / (most + 1 - least)
    offers *= (20 + seen) ** 0.8 / offers.sum()
    ends = np.zeros(cells + 1)  # backwards, so that the inner loop runs forwards
    total = 0.0
    for room in range(1, cells + 1):
        total += counts[room]
        fits[room] = total / seen
        end = waste[room] * room
        for _ in range(3):  # policy iteration, from the last forecast
            taken, left = 1.0, float(room)
            for size in range(least, min(room, most) + 1):
                after = ends[np.uintp(cells - room + size)]
                rate = offers[np.uintp(size)] * (after < end)
                taken += rate
                left += rate * after
            end = left / taken
        ends[cells - room], waste[room] = end, end / room
