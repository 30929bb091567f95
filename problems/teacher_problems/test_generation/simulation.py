"""Sequential fault simulation in three values: 512 faults at a time, and only where they act."""

from typing import Any, NamedTuple

import numpy as np

from teacher import kernel
from teacher_problems.bitsets import lowest
from teacher_problems.kernels import subroutine
from teacher_problems.test_generation.circuit import Graph
from teacher_problems.test_generation.events import Agenda, new_agenda, propagate, schedule
from teacher_problems.test_generation.groups import GROUP, Groups, new_groups, pack
from teacher_problems.test_generation.machines import NO_LANE, Machines, new_machines, store_node
from teacher_problems.test_generation.rows import WORDS, fill, is_nonzero, load, store
from teacher_problems.test_generation.vectors import packed

UNDETECTED = -1
LEAST_FILLED = 0.85  # the share of lanes; below it, packing costs less than it saves
_ONE_FAULT_EACH = packed(np.eye(GROUP, dtype=bool))


class Simulation(NamedTuple):
    """Where every machine stands after the vectors so far."""

    graph: Graph
    sound: np.ndarray  # with no fault: for each literal, -1 if it is surely true, or else 0
    machines: Machines  # equal to `sound`, except while a group runs
    groups: Groups
    agenda: Agenda
    detected_at: np.ndarray  # for each fault, the first vector that shows it
    left: np.ndarray  # one number: the faults not yet detected


def new_simulation(graph: Graph, is_reset: bool) -> Simulation:
    sound = np.zeros(2 * len(graph.levels), np.int8)
    sound[2 * graph.inputs + 1 :: 2] = -is_reset
    machines, faults = new_machines(graph, _ONE_FAULT_EACH), len(graph.sites)
    machines.lanes[graph.sites] = np.arange(faults)
    progress = np.full(faults, UNDETECTED), np.array([faults])
    return Simulation(graph, sound, machines, new_groups(graph), new_agenda(graph), *progress)


@kernel
def advance(simulation: Simulation, vectors: np.ndarray, first_time: int) -> None:
    """Apply packed vectors, one a clock cycle, and drop each fault when it shows."""
    groups, shown = simulation.groups, np.empty(WORDS, np.int64)
    for time in range(len(vectors)):
        _cycle(simulation, vectors[time], first_time + time, shown)
        if simulation.left[0] < LEAST_FILLED * groups.used[0]:
            pack(groups, simulation.graph.sites, simulation.machines.lanes)


@kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _cycle(simulation: Simulation, vector: np.ndarray, time: int, shown: np.ndarray) -> None:
    graph, sound, machines, groups, agenda, _, _ = simulation
    _settle(graph, sound, machines.rows, vector)
    for group in range(-(-groups.used[0] // GROUP)):
        count = _disturb(graph, machines.rows, groups, agenda, group)
        count = propagate(graph, machines, agenda, count, group * GROUP)
        store(
            shown, 0, _restore(graph, sound, machines.rows, groups, agenda.disturbed[:count], group)
        )
        for word in range(WORDS):
            while shown[word]:
                fault = groups.faults[lowest(group * WORDS + word, shown[word])]
                shown[word] &= shown[word] - 1
                simulation.detected_at[fault] = time
                simulation.left[0] -= 1
                machines.lanes[graph.sites[fault]] = NO_LANE
    for literal in range(2 * graph.flip_flops):
        sound[2 * graph.inputs + literal] = sound[len(sound) - 2 * graph.flip_flops + literal]


@subroutine
def _settle(graph: Graph, sound: np.ndarray, rows: np.ndarray, vector: np.ndarray) -> None:
    """Evaluate the circuit with no fault, and give every machine its values."""
    for node in range(len(graph.levels)):
        if node < graph.inputs:
            is_one = -(vector[node >> 6] >> (node & 63) & 1)
            is_zero = ~is_one
        elif node < graph.inputs + graph.flip_flops:
            is_one, is_zero = sound[2 * node], sound[2 * node + 1]
        else:
            first, second = graph.operands[node, 0], graph.operands[node, 1]
            is_one = sound[first] & sound[second]
            is_zero = sound[np.uintp(first ^ 1)] | sound[np.uintp(second ^ 1)]
        sound[2 * node], sound[2 * node + 1] = is_one, is_zero
        store_node(rows, node, fill(is_one), fill(is_zero))


@subroutine
def _disturb(graph: Graph, rows: np.ndarray, groups: Groups, agenda: Agenda, group: int) -> int:
    """Put in the group's faults and states. Return the number of flip-flops disturbed."""
    for lane in range(group * GROUP, min(groups.used[0], (group + 1) * GROUP)):
        schedule(graph, agenda, np.uintp(graph.sites[np.uintp(groups.faults[lane])] >> 2))
    changes = groups.changes[group]
    for place in range(groups.counts[group]):
        node = agenda.disturbed[place] = graph.inputs + groups.flip_flops[group, place]
        is_one = load(rows, 2 * node) ^ load(changes, 2 * place)
        store_node(rows, node, is_one, load(rows, 2 * node + 1) ^ load(changes, 2 * place + 1))
    return groups.counts[group]


@subroutine
def _restore(
    graph: Graph, sound: np.ndarray, rows: np.ndarray, groups: Groups, nodes: np.ndarray, group: int
) -> Any:
    """Undo the disturbances, and keep those of the next state. Return the faults that showed."""
    first_state = len(graph.levels) - graph.flip_flops
    alive, shown, listed = load(groups.alive, group), fill(0), 0
    for position in range(len(nodes) - 1, -1, -1):  # the outputs and the next state come last
        node = nodes[position]
        if node < first_state - graph.outputs:
            break
        is_one, is_zero = load(rows, 2 * node), load(rows, 2 * node + 1)
        if node < first_state:  # an unknown contradicts nothing
            shown = shown | is_one & fill(sound[2 * node + 1]) | is_zero & fill(sound[2 * node])
        else:
            ones, zeros = is_one ^ fill(sound[2 * node]), is_zero ^ fill(sound[2 * node + 1])
            store_node(groups.changes[group], listed, ones & alive, zeros & alive)
            groups.flip_flops[group, listed] = node - first_state
            listed += is_nonzero((ones | zeros) & alive)
    for position in range(len(nodes)):
        literal = 2 * nodes[position]
        is_one, is_zero = fill(sound[np.uintp(literal)]), fill(sound[np.uintp(literal + 1)])
        store_node(rows, nodes[position], is_one, is_zero)
    groups.counts[group] = listed
    store(groups.alive, group, alive ^ shown & alive)
    return shown & alive
