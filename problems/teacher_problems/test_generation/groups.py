"""The undetected faults in groups of 512, and how each one has changed the flip-flops."""

from typing import NamedTuple

import numpy as np

from teacher import kernel
from teacher_problems.bitsets import lowest
from teacher_problems.test_generation.circuit import Graph
from teacher_problems.test_generation.machines import NO_LANE, store_node
from teacher_problems.test_generation.rows import WORDS, fill, store, zero_rows

GROUP = 64 * WORDS


class Groups(NamedTuple):
    """Lane n is machine `n % 512` of group `n // 512`. A group lists only what it has changed."""

    faults: np.ndarray  # for each lane
    used: np.ndarray  # one number: the lanes in use, with those emptied since the last packing
    alive: np.ndarray  # a row for each group: the faults that are still undetected
    counts: np.ndarray  # for each group, how many flip-flops it lists
    flip_flops: np.ndarray  # [group, place in its list]
    changes: np.ndarray  # [group, 2 * place + 0 or 1]: rows to XOR with that flip-flop's two


def new_groups(graph: Graph) -> Groups:
    faults = len(graph.sites)
    count = -(-faults // GROUP)
    changes = zero_rows(count * 2 * graph.flip_flops)
    return Groups(
        np.arange(faults),
        np.array([faults]),
        ~zero_rows(count),
        np.zeros(count, np.int64),
        np.zeros((count, graph.flip_flops), np.uint32),
        changes.reshape(count, 2 * graph.flip_flops, WORDS),
    )


@kernel
def pack(groups: Groups, sites: np.ndarray, lanes: np.ndarray) -> None:
    """Close the gaps that detected faults have left. No fault moves up, so this works in place."""
    moved, used = np.empty(groups.used[0], np.int64), 0
    for lane in range(groups.used[0]):
        fault = groups.faults[lane]
        moved[lane] = NO_LANE
        if lanes[sites[fault]] != NO_LANE:
            moved[lane] = lanes[sites[fault]] = used
            groups.faults[used] = fault
            used += 1
    places = np.zeros(groups.flip_flops.shape, np.int32)  # in the new lists, counted from 1
    for old in range(-(-groups.used[0] // GROUP)):
        flip_flops = groups.flip_flops[old, : groups.counts[old]].copy()
        changes = groups.changes[old, : 2 * groups.counts[old]].copy()
        groups.counts[old] = 0
        store(groups.alive, old, fill(-1))
        for row in range(len(changes)):
            flip_flop = flip_flops[row >> 1]
            for word in range(WORDS):
                bits = changes[row, word]
                while bits:
                    lane = moved[lowest(old * WORDS + word, bits)]
                    bits &= bits - 1
                    if lane == NO_LANE:
                        continue
                    new, machine = lane // GROUP, lane % GROUP
                    if not places[new, flip_flop]:
                        groups.flip_flops[new, groups.counts[new]] = flip_flop
                        store_node(groups.changes[new], groups.counts[new], fill(0), fill(0))
                        groups.counts[new] += 1
                        places[new, flip_flop] = groups.counts[new]
                    new_row = 2 * places[new, flip_flop] - 2 + (row & 1)
                    groups.changes[new, new_row, machine >> 6] |= 1 << (machine & 63)
    groups.used[0] = used
