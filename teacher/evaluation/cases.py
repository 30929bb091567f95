"""Which instance and seed each numbered case of a subdomain is.

Cases 0, 1, 2, ... are for learning and choosing; -1, -2, ... are for validation.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teacher.problem import Subdomain
from teacher.stats.comparison import MIN_PAIRS

_SEED_MASK = 2**31 - 1


@dataclass(frozen=True)
class Cases:
    """The cases of one subdomain in one study."""

    key: int
    size: int | None  # the number of listed instances, or None for a generator
    held_back: int  # how many of them are for validation alone
    is_seeded: bool

    def instance(self, case: int) -> int:
        """The position in the list, or the seed for the generator."""
        if self.size is None:
            return _scramble(self.key + 2 * case + 1)
        if case < 0:
            return self._order[(-case - 1) % (self.held_back or self.size)]
        return self._order[self.held_back + case % (self.size - self.held_back)]

    def seed(self, case: int) -> int:
        return _scramble(self.key + 2 * case)

    @property
    def is_single(self) -> bool:
        """Whether one run tells all that there is to know of a heuristic."""
        return self.size == 1 and not self.is_seeded

    @property
    def learning_capacity(self) -> float:
        """How many different learning cases there are."""
        return math.inf if self.is_seeded or self.size is None else self.size - self.held_back

    @property
    def validation_capacity(self) -> float:
        return math.inf if self.is_seeded or self.size is None else self.held_back

    def learning(self, start: int, count: int) -> list[int]:
        """Up to `count` different cases from the `start`th on, going round if they run out."""
        return _take(start, count, self.learning_capacity)

    def validation(self, start: int, count: int) -> list[int]:
        return [-1 - number for number in _take(start, count, self.validation_capacity)]

    def unit(self, case: int) -> int:
        """A label that cases share if they are not independent evidence."""
        return case if self.size in (None, 1) else self.instance(case)

    @cached_property
    def _order(self) -> list[int]:
        # RandomState's stream is frozen, so a stored study keeps its split under any numpy.
        return np.random.RandomState(self.key).permutation(self.size or 0).tolist()


def plan_cases(
    subdomains: Sequence[Subdomain], seed: int, validation: float, noise: str
) -> list[Cases]:
    """Each subdomain's cases. The split does not depend on the budget, which may grow later."""
    planned = []
    for subdomain in subdomains:
        digest = hashlib.sha256(f"{seed} {subdomain.name}".encode()).digest()
        size = None if callable(subdomain.instances) else len(subdomain.instances)
        if size is None or not validation:
            held_back = 0
        elif subdomain.role == "test":
            held_back = size
        else:
            enough = math.ceil(max(size * max(validation, 0.25), MIN_PAIRS / len(subdomains)))
            held_back = min(enough, size // 2)
        planned.append(Cases(int.from_bytes(digest[:4]), size, held_back, noise != "none"))
    return planned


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
