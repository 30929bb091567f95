"""The sample of undetected faults that one round of the search aims at."""

from typing import NamedTuple

import numpy as np

from teacher import kernel
from teacher_problems.test_generation.chance import below
from teacher_problems.test_generation.circuit import Graph
from teacher_problems.test_generation.groups import GROUP
from teacher_problems.test_generation.machines import NO_LANE, Machines, new_machines
from teacher_problems.test_generation.rows import WORDS, fill, load, store
from teacher_problems.test_generation.simulation import UNDETECTED, Simulation

TARGETS = 63
DRAWS = 5  # for each target, in search of a fault whose effect is already in a flip-flop


class Targets(NamedTuple):
    """Every word of a row has a machine with no fault in bit 0, and then one for each target."""

    machines: Machines
    sites: np.ndarray
    is_faulty: np.ndarray  # for each node
    state: np.ndarray  # a word for each literal of a flip-flop: where the test has left it


def new_targets(graph: Graph) -> Targets:
    machines = new_machines(graph, 2 << np.arange(TARGETS)[:, None])
    state = np.zeros(2 * graph.flip_flops, np.int64)
    return Targets(machines, np.zeros(TARGETS, np.int64), np.zeros(len(graph.levels), bool), state)


@kernel
def aim(targets: Targets, simulation: Simulation, rng: np.ndarray) -> None:
    graph, groups = simulation.graph, simulation.groups
    for site in targets.sites:
        targets.machines.lanes[site], targets.is_faulty[site >> 2] = NO_LANE, False
    for literal in range(len(targets.state)):
        targets.state[literal] = simulation.sound[2 * graph.inputs + literal]
    lanes, is_latched = _candidates(simulation)
    for target in range(min(TARGETS, len(lanes))):
        for _ in range(DRAWS):
            drawn = target + below(rng, len(lanes) - target)
            lane = lanes[drawn]
            if is_latched[lane >> 6] >> (lane & 63) & 1:
                break
        lanes[drawn] = lanes[target]
        site = targets.sites[target] = graph.sites[groups.faults[lane]]
        targets.machines.lanes[site], targets.is_faulty[site >> 2] = target, True
        group, machine = lane // GROUP, lane % GROUP
        for row in range(2 * groups.counts[group]):
            is_changed = groups.changes[group, row, machine >> 6] >> (machine & 63) & 1
            literal = 2 * groups.flip_flops[group, row >> 1] + (row & 1)
            targets.state[literal] ^= is_changed << (target + 1)


@kernel
def _candidates(simulation: Simulation) -> tuple[np.ndarray, np.ndarray]:
    """The lanes of undetected faults, and a bit for each lane that has inverted a flip-flop."""
    groups = simulation.groups
    lanes, count = np.empty(groups.used[0], np.int64), 0
    for lane in range(len(lanes)):
        lanes[count] = lane
        count += simulation.detected_at[groups.faults[lane]] == UNDETECTED
    is_latched = np.empty(len(groups.counts) * WORDS, np.int64)
    for group in range(len(groups.counts)):
        changes, inverted = groups.changes[group], fill(0)
        for place in range(groups.counts[group]):
            inverted = inverted | load(changes, 2 * place) & load(changes, 2 * place + 1)
        store(is_latched, group, inverted)
    return lanes[:count], is_latched
