"""Random words for kernels. numba's own generator would take as long as simulating a vector."""

import numpy as np

from teacher_problems.kernels import subroutine


@subroutine
def random_word(rng: np.ndarray) -> np.int64:
    """SplitMix64, whose state is the one unsigned word in `rng`."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    word = (rng[0] ^ rng[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(word ^ word >> np.uint64(31))


@subroutine
def sparse_word(rng: np.ndarray, halvings: int) -> int:
    """Each bit is set with probability 2 ** -halvings."""
    word = -1
    for _ in range(halvings):
        word &= random_word(rng)
    return word


@subroutine
def below(rng: np.ndarray, limit: int) -> int:
    return (random_word(rng) & 0xFFFFFFFF) * limit >> 32


@subroutine
def happens(rng: np.ndarray, probability: float) -> bool:
    return random_word(rng) & 0xFFFFFFFF < probability * 2**32
