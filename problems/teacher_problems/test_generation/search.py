"""The genetic test generator. Each round evolves a short sequence, and appends it to the test."""

from typing import NamedTuple

import numpy as np

from teacher import kernel
from teacher_problems.test_generation.breeding import invent, mutate, revive, splice
from teacher_problems.test_generation.chance import below, happens
from teacher_problems.test_generation.circuit import Graph
from teacher_problems.test_generation.fitness import Novelty, judge, new_novelty
from teacher_problems.test_generation.rows import WORDS
from teacher_problems.test_generation.simulation import Simulation, advance
from teacher_problems.test_generation.targets import Targets, aim, new_targets

CHILDREN = WORDS
PARENTS = 2
ROUNDS_A_CALL = 32  # a kernel cannot hear Ctrl-C


class Settings(NamedTuple):
    stages: int  # flip-flops in a register, whose contents are novel or not
    sensitivity: float  # the weight of that novelty
    length: int  # of a candidate
    generations: int  # in a round
    patience: int  # trials in a row that may detect nothing
    survival: float  # the share of children that come from the test
    splicing: float  # the share of the others that are spliced, not mutated
    max_vectors: int


class Progress(NamedTuple):
    end: int = 0  # of the test
    trials: int = 0
    useful_end: int = 0  # these two, as they were at the last detection
    useful_trials: int = 0


def generate(simulation: Simulation, settings: Settings, seed: int) -> tuple[np.ndarray, int]:
    """Advance the simulation by a new test. Return its packed vectors, and the number of trials."""
    graph, rng = simulation.graph, np.array([seed], np.uint64)
    targets, novelty = new_targets(graph), new_novelty(graph, settings.stages, settings.sensitivity)
    test = np.empty((settings.max_vectors, -(-graph.inputs // 64)), np.int64)
    before, progress = None, Progress()
    while progress != before:
        before = progress
        progress = Progress(*_extend(simulation, targets, novelty, settings, test, before, rng))
    return test[: simulation.detected_at.max() + 1], progress.trials


@kernel
def _extend(
    simulation: Simulation,
    targets: Targets,
    novelty: Novelty,
    settings: Settings,
    test: np.ndarray,
    progress: Progress,
    rng: np.ndarray,
) -> tuple[int, int, int, int]:
    """Some rounds, or none if the search is over.

    The new progress is a plain tuple: numba crashes on returning a named one after Ctrl-C.
    """
    end, trials, useful_end, useful_trials = progress
    for _ in range(ROUNDS_A_CALL):
        left = simulation.left[0]
        if not left or trials - useful_trials >= settings.patience or end == len(test):
            break
        aim(targets, simulation, rng)
        best = _evolve(simulation.graph, targets, novelty, settings, test[:useful_end], rng)
        trials += CHILDREN * settings.generations
        # Even a sequence that detects nothing leaves the next round a better place to start.
        appended = test[end : end + len(best)]
        _copy(appended, best)
        advance(simulation, appended, end)
        end += len(appended)
        if simulation.left[0] < left:
            useful_end, useful_trials = end, trials
    return end, trials, useful_end, useful_trials


@kernel
def _evolve(
    graph: Graph,
    targets: Targets,
    novelty: Novelty,
    settings: Settings,
    test: np.ndarray,
    rng: np.ndarray,
) -> np.ndarray:
    children = np.empty((CHILDREN, settings.length, test.shape[1]), np.int64)
    parents = np.empty((PARENTS, settings.length, test.shape[1]), np.int64)
    parent_fitness, parent_lengths = np.empty(PARENTS), np.empty(PARENTS, np.int64)
    parent_fitness[0] = parent_fitness[1] = -1
    for generation in range(settings.generations):
        for number in range(CHILDREN):
            child, parent = children[number], below(rng, PARENTS)
            if len(test) and happens(rng, settings.survival):
                revive(child, test, rng)
            elif generation == 0:
                invent(child, test, rng)
            else:
                _copy(child, parents[parent])
                if happens(rng, settings.splicing):
                    cut = below(rng, parent_lengths[parent] + 1)
                    splice(child[cut:], parents[below(rng, PARENTS)], rng)
                else:
                    mutate(child, test, rng)
        fitness, lengths = judge(graph, targets, novelty, children)
        for number in range(CHILDREN):
            worse = 0 if parent_fitness[0] < parent_fitness[1] else 1
            if fitness[number] > parent_fitness[worse]:
                _copy(parents[worse], children[number])
                parent_fitness[worse], parent_lengths[worse] = fitness[number], lengths[number]
    better = 1 if parent_fitness[0] < parent_fitness[1] else 0
    return parents[better, : parent_lengths[better]]


@kernel
def _copy(sequence: np.ndarray, source: np.ndarray) -> None:
    """A slice assignment would do, but takes seconds to compile."""
    for time in range(len(sequence)):
        for part in range(sequence.shape[1]):
            sequence[time, part] = source[time, part]
