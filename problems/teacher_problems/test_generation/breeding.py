"""New candidates: sequences of packed vectors, as arrays [time, word].

Uniform noise keeps a circuit near its reset state, so each operator leaves some inputs alone.
"""

import numpy as np

from teacher_problems.kernels import subroutine
from teacher_problems.test_generation.chance import below, random_word, sparse_word


@subroutine
def invent(child: np.ndarray, test: np.ndarray, rng: np.ndarray) -> None:
    """Noise around one vector, which is as often from the test as it is random."""
    stillness, hold = below(rng, 4), 1 + below(rng, 4)
    halvings = 1 if stillness < 2 else 1 + below(rng, 4)
    source = below(rng, len(test)) if len(test) and below(rng, 2) else -1
    for part in range(child.shape[1]):
        centre = test[source, part] if source >= 0 else random_word(rng)
        free = _free_inputs(stillness, rng)
        for time in range(len(child)):
            is_held = time % hold
            child[time, part] = (
                child[time - 1, part] if is_held else centre ^ sparse_word(rng, halvings) & free
            )


@subroutine
def revive(child: np.ndarray, test: np.ndarray, rng: np.ndarray) -> None:
    """A stretch of the test with a few bits flipped: it may lead to a hard state again."""
    start, stillness, halvings = below(rng, len(test)), below(rng, 4), 2 + below(rng, 4)
    for part in range(child.shape[1]):
        free = _free_inputs(stillness, rng)
        for time in range(len(child)):
            noise = sparse_word(rng, halvings) & free
            child[time, part] = test[(start + time) % len(test), part] ^ noise


@subroutine
def splice(child: np.ndarray, other: np.ndarray, rng: np.ndarray) -> None:
    """The vectors of another sequence, from a random one on."""
    start = below(rng, len(other))
    for time in range(len(child)):
        for part in range(child.shape[1]):
            child[time, part] = other[(start + time) % len(other), part]


@subroutine
def mutate(child: np.ndarray, test: np.ndarray, rng: np.ndarray) -> None:
    """From a random time on: new vectors, some inputs fixed for a while, or a few bits flipped."""
    kind, start = below(rng, 3), below(rng, len(child))
    if kind == 0:
        invent(child[start:], test, rng)
        return
    end = start + 1 + below(rng, len(child) - start)
    for part in range(child.shape[1]):
        fixed, values = sparse_word(rng, 2), random_word(rng)
        for time in range(start, end if kind == 1 else len(child)):
            flips = (child[time, part] ^ values) & fixed if kind == 1 else sparse_word(rng, 4)
            child[time, part] ^= flips


@subroutine
def _free_inputs(stillness: int, rng: np.ndarray) -> int:
    """All of them for a stillness of 0, three quarters for 1, and otherwise half."""
    return ~sparse_word(rng, 2 if stillness == 1 else 1) if stillness else -1
