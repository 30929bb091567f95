"""Which instance and seed each numbered case of a subdomain is.

Cases 0, 1, 2, ... are for learning and choosing; -1, -2, ... are for validation.
"""

import hashlib
import math
import random
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

T = TypeVar("T")
_SEED_MASK = 2**31 - 1


@dataclass(frozen=True)
class Cases:
    """The cases of one subdomain in one study."""

    key: int
    size: int | None  # the number of listed instances, or None for a generator
    held_back: int  # how many of them are for validation alone; with none, it gets new seeds
    is_seeded: bool
    order: Sequence[int] | None = None  # of the list, the held-back first; by default from the key
    labels: Sequence[int] | None = None  # for each listed instance, if the study has repeats

    def instance(self, case: int) -> int:
        """The position in the list, or the seed for the generator."""
        if self.size is None:
            return _scramble(self.key + 2 * case + 1)
        if case < 0:
            return self.shuffled[(-case - 1) % (self.held_back or self.size)]
        return self.shuffled[self.held_back + case % (self.size - self.held_back)]

    def seed(self, case: int) -> int:
        return _scramble(self.key + 2 * case)

    @property
    def population(self) -> float:
        """How many cases tell all that there is to know of a heuristic in validation."""
        is_census = not self.is_seeded and (self.size == 1 or not self.held_back)
        return self.size if self.size and is_census else math.inf

    @property
    def learning_capacity(self) -> float:
        """How many different learning cases there are."""
        return math.inf if self.is_seeded or self.size is None else self.size - self.held_back

    @property
    def validation_capacity(self) -> float:
        return math.inf if self.is_seeded or self.size is None else self.held_back or self.size

    def learning(self, start: int, count: int) -> list[int]:
        """Up to `count` different cases from the `start`th on, going round if they run out."""
        return _take(start, count, self.learning_capacity)

    def validation(self, start: int, count: int) -> list[int]:
        return [-1 - number for number in _take(start, count, self.validation_capacity)]

    def unit(self, case: int) -> int:
        """A label that cases share, in any subdomain, if they are not independent evidence."""
        if self.size in (None, 1) or (case < 0 and not self.held_back):
            return self._label(case)
        position = self.instance(case)
        return self.labels[position] if self.labels else self._label(position)

    @cached_property
    def shuffled(self) -> Sequence[int]:
        # RandomState's stream is frozen, so a stored study keeps its split under any numpy.
        return self.order or np.random.RandomState(self.key).permutation(self.size or 0).tolist()

    def _label(self, number: int) -> int:
        return (self.key << 31) + (number & _SEED_MASK)


def key_of(seed: int, subdomain: str) -> int:
    """What a subdomain's cases follow from, in a study with this seed."""
    return int.from_bytes(hashlib.sha256(f"{seed} {subdomain}".encode()).digest()[:4])


def interleaved(rivals: Sequence[T], seed: Hashable) -> Iterator[list[T]]:
    """The order in which rivals run on each further case.

    In every n cases each of n rivals takes each place once, by chance, so that none gains from a
    warm cache, a drifting machine or a quicker worker.
    """
    rng = random.Random(str(seed))
    while rivals:
        circle = rng.sample(rivals, len(rivals))
        for turn in rng.sample(range(len(circle)), len(circle)):
            yield circle[turn:] + circle[:turn]


def restart_seeds(seed: int, count: int) -> list[int]:
    """The seeds of a case that counts the best of several runs. The first is its own."""
    return [seed, *(_scramble(seed + number) for number in range(1, count))]


def _take(start: int, count: int, capacity: float) -> list[int]:
    return [int(number % capacity) for number in range(start, start + int(min(count, capacity)))]


def _scramble(number: int) -> int:
    """A one-to-one shuffle of the 31-bit numbers, so no two seeds of a subdomain coincide."""
    number = (number * 0x2C1B3C6D) & _SEED_MASK
    number = ((number ^ number >> 15) * 0x297A2D39) & _SEED_MASK
    return number ^ number >> 16
