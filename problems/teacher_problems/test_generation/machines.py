"""512 copies of a circuit side by side: one machine for each bit of a row.

Each literal has a row, with a 1 for each machine in which the literal is surely true. So a signal
is unknown where neither of its two rows has a 1, and an inverter costs nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from teacher_problems.kernels import subroutine
from teacher_problems.test_generation.circuit import Graph
from teacher_problems.test_generation.rows import fill, load, store, zero_rows

NO_LANE = -1


class Machines(NamedTuple):
    rows: np.ndarray
    lanes: np.ndarray  # for each site, a number for the fault that is put in there
    masks: np.ndarray  # for each such number, a row of the machines that have it; then one of none


def new_machines(graph: Graph, masks: np.ndarray) -> Machines:
    nodes, padded = len(graph.levels), zero_rows(len(masks) + 1)
    padded[:-1] = masks
    return Machines(zero_rows(2 * nodes), np.full(4 * nodes, NO_LANE, np.int32), padded)


@subroutine
def store_node(rows: np.ndarray, node: int, is_one: Any, is_zero: Any) -> None:
    store(rows, 2 * node, is_one)
    store(rows, 2 * node + 1, is_zero)


@subroutine
def sound_gate(operands: np.ndarray, rows: np.ndarray, node: int) -> tuple[Any, Any]:
    first, second = operands[np.uintp(node), 0], operands[np.uintp(node), 1]
    return load(rows, first) & load(rows, second), load(rows, first ^ 1) | load(rows, second ^ 1)


@subroutine
def faulty_gate(operands: np.ndarray, machines: Machines, node: int, start: int) -> tuple[Any, Any]:
    """With the faults whose lanes run from `start` for as long as there are masks."""
    first, second = operands[np.uintp(node), 0], operands[np.uintp(node), 1]
    rows, site, every = machines.rows, 4 * node, fill(-1)
    first_high, second_high = _mask(machines, site, start), _mask(machines, site + 1, start)
    low, high = _mask(machines, site + 2, start), _mask(machines, site + 3, start)
    is_one = (load(rows, first) | first_high) & (load(rows, second) | second_high)
    is_zero = load(rows, first ^ 1) & (first_high ^ every)
    is_zero = is_zero | load(rows, second ^ 1) & (second_high ^ every)
    return is_one & (low ^ every) | high, is_zero & (high ^ every) | low


@subroutine
def _mask(machines: Machines, site: int, start: int) -> Any:
    lane = np.uintp(machines.lanes[np.uintp(site)] - start)  # a negative one becomes huge
    return load(machines.masks, min(lane, np.uintp(len(machines.masks) - 1)))
