"""Pack items as they arrive, each into the bin with the highest score; of equals, the oldest.

Each distinct room is scored once, for its oldest bin.
"""

import numpy as np

from teacher import Program, evaluate_formula, kernel
from teacher_problems.bin_packing import variables as v
from teacher_problems.bin_packing.bins import (
    Bins,
    count_fitting,
    first_highest,
    new_bins,
    put_back,
    take_oldest,
)
from teacher_problems.bin_packing.forecast import (
    Forecast,
    count_rival,
    new_forecast,
    revise,
    wasted_share,
)
from teacher_problems.kernels import subroutine


@kernel
def pack(program: Program, sizes: np.ndarray, capacity: int) -> np.ndarray:
    """Each item's bin. Bins are numbered in the order of opening."""
    bins, uses = new_bins(len(sizes), capacity), program.uses
    table, scores = np.zeros((len(uses), len(bins.rooms))), np.zeros(len(bins.rooms))
    forecast, next_revision = new_forecast(capacity), 1
    cells, needs_rivals = len(forecast.met) - 1, uses[v.WASTE] or uses[v.LOSS]
    scale, chosen, distinct = cells / capacity, np.empty(len(sizes), np.int64), 1

    for item, size in enumerate(sizes):
        forecast.met[(size * cells - 1) // capacity + 1] += 1
        if item + 1 == next_revision and (needs_rivals or uses[v.FITS]):
            revise(forecast, item + 1)
            next_revision += next_revision // 2 + 1
        count = count_fitting(bins, distinct, size)
        _describe(bins, forecast, count, size, item + 1, uses, table)
        evaluate_formula(program, table, count, scores)
        choice = first_highest(bins, scores, count)
        room = bins.rooms[choice]
        chosen[item] = bins.oldest[room]
        distinct = take_oldest(bins, distinct, choice)
        if room > size:
            distinct = put_back(bins, distinct, chosen[item], room - size)
        if needs_rivals and room < capacity:
            count_rival(forecast, int(room * scale), -1)
        if needs_rivals and room > size:
            count_rival(forecast, int((room - size) * scale), +1)
    return chosen


@subroutine
def _describe(
    bins: Bins,
    forecast: Forecast,
    count: int,
    size: int,
    seen: int,
    uses: np.ndarray,
    table: np.ndarray,
) -> None:
    """Fill in the variables that the formula uses, for the first `count` rooms."""
    rooms, counts, capacity = bins.rooms, bins.counts, bins.rooms[0]
    scale = (len(forecast.met) - 1) / capacity
    table[v.NEW, 0] = 1
    for i in range(count):
        table[v.ITEM, i], table[v.SEEN, i] = size / capacity, seen
        table[v.GAP, i] = (rooms[i] - size) / capacity
    if uses[v.POSITION]:
        for i in range(count):
            number = bins.oldest[np.uintp(rooms[i])]
            table[v.POSITION, i] = (number + 1) / (bins.oldest[capacity] + 1)
    if uses[v.N_ROOM] or uses[v.N_GAP] or uses[v.SQUARES]:
        for i in range(count):
            leaving, joining = counts[np.uintp(rooms[i])], counts[np.uintp(rooms[i] - size)]
            table[v.N_ROOM, i], table[v.N_GAP, i] = leaving, joining
            table[v.SQUARES, i] = 2 * (joining - leaving) + (rooms[i] > size) + (i > 0)
    if uses[v.FITS]:
        for i in range(count):
            table[v.FITS, i] = forecast.fits[np.uintp((rooms[i] - size) * scale)]
    if uses[v.WASTE] or uses[v.LOSS]:
        for i in range(count):
            waste = table[v.GAP, i] * wasted_share(forecast, int((rooms[i] - size) * scale), 1)
            table[v.WASTE, i] = table[v.LOSS, i] = waste
    if uses[v.LOSS]:
        for i in range(1, count):
            share = wasted_share(forecast, int(rooms[i] * scale), 0)
            table[v.LOSS, i] -= rooms[i] / capacity * share
