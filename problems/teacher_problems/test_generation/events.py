"""Evaluate only the gates that have a fault or a disturbed input, level by level.

The inner loops count where one would expect them to branch: which gates change cannot be foreseen.
"""

from typing import NamedTuple

import numpy as np

from teacher_problems.kernels import subroutine
from teacher_problems.test_generation.circuit import Graph
from teacher_problems.test_generation.machines import Machines, faulty_gate, store_node
from teacher_problems.test_generation.rows import is_nonzero, load


class Agenda(NamedTuple):
    queue: np.ndarray  # the gates of a level that wait are from starts[level] up to ends[level]
    starts: np.ndarray
    ends: np.ndarray
    is_idle: np.ndarray  # for each node, 0 while it is in the queue
    disturbed: np.ndarray  # the nodes that some fault has changed in this cycle, by level


def new_agenda(graph: Graph) -> Agenda:
    levels, nodes = np.arange(graph.levels[-1] + 1), len(graph.levels)
    starts = graph.levels.searchsorted(levels) + levels  # a spare place for each level
    arrays = np.zeros(nodes + len(levels)), starts, starts, np.ones(nodes), np.zeros(nodes + 1)
    return Agenda(*(array.astype(np.uint32) for array in arrays))


@subroutine
def schedule(graph: Graph, agenda: Agenda, node: int) -> None:
    level = graph.levels[node]
    end = agenda.ends[level]
    agenda.queue[end] = node
    agenda.ends[level] = end + agenda.is_idle[node]
    agenda.is_idle[node] = 0


@subroutine
def propagate(graph: Graph, machines: Machines, agenda: Agenda, count: int, start: int) -> int:
    """From the first `count` disturbed nodes and the scheduled gates. Return the new count."""
    rows, passed_on = machines.rows, 0
    for level in range(1, len(agenda.starts)):
        for position in range(passed_on, count):
            node = agenda.disturbed[np.uintp(position)]
            for edge in range(graph.first_reader[node], graph.first_reader[np.uintp(node + 1)]):
                schedule(graph, agenda, graph.readers[np.uintp(edge)])
        passed_on = count
        for place in range(agenda.starts[level], agenda.ends[level]):
            gate = agenda.queue[np.uintp(place)]
            agenda.is_idle[gate] = 1
            is_one, is_zero = faulty_gate(graph.operands, machines, gate, start)
            agenda.disturbed[np.uintp(count)] = gate
            count += is_nonzero(is_one ^ load(rows, 2 * gate) | is_zero ^ load(rows, 2 * gate + 1))
            store_node(rows, gate, is_one, is_zero)
        agenda.ends[level] = agenda.starts[level]
    return count
