"""Try eight candidates at once, each in its own word of a row, on the targets.

After every vector a candidate is scored by the targets it has shown, those it has driven into a
flip-flop, and the novelty of the fault-free state. It is worth its best score, and ends there.
"""

from typing import Any, NamedTuple

import numpy as np

from teacher import kernel
from teacher_problems.bitsets import count_bits
from teacher_problems.kernels import subroutine
from teacher_problems.test_generation.circuit import Graph
from teacher_problems.test_generation.machines import faulty_gate, sound_gate, store_node
from teacher_problems.test_generation.rows import WORDS, fill, load, store
from teacher_problems.test_generation.targets import Targets

DETECTION = 1e9  # more than all else together


class Novelty(NamedTuple):
    """Flip-flops are watched in registers of `width`, since a large state never comes twice."""

    width: int
    weight: float
    values: np.ndarray  # [register, contents]: about one over the root of the visits so far


def new_novelty(graph: Graph, width: int, weight: float) -> Novelty:
    return Novelty(width, weight, np.ones((-(-graph.flip_flops // width), 2**width)))


@kernel
def judge(
    graph: Graph, targets: Targets, novelty: Novelty, candidates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The fitness of each of `candidates[candidate, time, word]`, and the length that earns it."""
    fitness, lengths, scores = np.empty(WORDS), np.empty(WORDS, np.int64), np.empty(WORDS)
    words, rows, shown = np.empty(2 * WORDS, np.int64), targets.machines.rows, fill(0)
    for literal in range(len(targets.state)):
        store(rows, 2 * graph.inputs + literal, fill(targets.state[literal]))
    for time in range(candidates.shape[1]):
        _set_inputs(graph, rows, candidates, time, words)
        shown = shown | _settle(graph, targets)
        store(words, 1, _clock(graph, rows, novelty, scores, words))
        store(words, 0, shown)
        for word in range(WORDS):
            latched = count_bits(words[WORDS + word] & ~words[word])
            score = DETECTION * count_bits(words[word]) + latched + novelty.weight * scores[word]
            if time == 0 or score > fitness[word]:
                fitness[word], lengths[word] = score, time + 1
    return fitness, lengths


@subroutine
def _set_inputs(
    graph: Graph, rows: np.ndarray, candidates: np.ndarray, time: int, words: np.ndarray
) -> None:
    for part in range(candidates.shape[2]):
        for word in range(WORDS):
            words[word] = candidates[word, time, part]
        bits = load(words, 0)
        for node in range(64 * part, min(64 * part + 64, graph.inputs)):
            is_one = _spread(bits, node & 63)
            store_node(rows, node, is_one, is_one ^ fill(-1))


@subroutine
def _settle(graph: Graph, targets: Targets) -> Any:
    """Evaluate every gate. Return the machines whose fault shows at an output."""
    rows, first_state = targets.machines.rows, len(graph.levels) - graph.flip_flops
    for node in range(graph.inputs + graph.flip_flops, len(graph.levels)):
        if targets.is_faulty[np.uintp(node)]:
            is_one, is_zero = faulty_gate(graph.operands, targets.machines, node, 0)
        else:
            is_one, is_zero = sound_gate(graph.operands, rows, node)
        store_node(rows, node, is_one, is_zero)
    shown = fill(0)
    for node in range(first_state - graph.outputs, first_state):
        shown = shown | _inverted(load(rows, 2 * node), load(rows, 2 * node + 1))
    return shown


@subroutine
def _clock(
    graph: Graph, rows: np.ndarray, novelty: Novelty, scores: np.ndarray, words: np.ndarray
) -> Any:
    """Move to the next state and score its novelty. Return the machines where it is inverted."""
    first_state, inverted = len(graph.levels) - graph.flip_flops, fill(0)
    for word in range(WORDS):
        scores[word] = 0
    for register in range(len(novelty.values)):
        first, contents = register * novelty.width, fill(0)
        for flip_flop in range(first, min(first + novelty.width, graph.flip_flops)):
            literal = 2 * (first_state + flip_flop)
            is_one, is_zero = load(rows, literal), load(rows, literal + 1)
            store_node(rows, graph.inputs + flip_flop, is_one, is_zero)
            inverted = inverted | _inverted(is_one, is_zero)
            contents = contents + contents + (is_one & fill(1))
        store(words, 0, contents)
        for word in range(WORDS):
            value = novelty.values[register, np.uintp(words[word])]
            novelty.values[register, np.uintp(words[word])] = value - value * value * value / 2
            scores[word] += value
    return inverted


@subroutine
def _inverted(is_one: Any, is_zero: Any) -> Any:
    """The machines that surely differ from the one in bit 0 of their word."""
    return is_one & _spread(is_zero, 0) | is_zero & _spread(is_one, 0)


@subroutine
def _spread(row: Any, bit: int) -> Any:
    return row << fill(63 - bit) >> fill(63)
