"""Which instance and seed each numbered case of a subdomain is.

Cases 0, 1, 2, ... are for learning and choosing; -1, -2, ... are for validation.
"""

import hashlib
import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from teacher.errors import InputError
from teacher.evaluation.instances import Identity, instance_identities, instance_names
from teacher.problem import Subdomain
from teacher.stats.comparison import MIN_PAIRS

T = TypeVar("T")
LEAST_FRESH = 8  # instances: fewer can hardly give a verdict, so they are better learned from
_HELD_SHARE = 0.25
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


def plan_cases(
    subdomains: Sequence[Subdomain],
    seed: int,
    validation: float | None,
    noise: str,
    identities: Sequence[list[Identity] | None] = (),
    learned: Collection[str] = (),
) -> list[Cases]:
    """Each subdomain's cases. The split does not depend on the budget, which may grow later.

    Instances whose digests are among `learned` have shaped the study's start, so are not fresh.
    """
    lists = [found or [] for found in identities or map(instance_identities, subdomains)]
    copies = Counter(identity.content for found in lists for identity in found)
    labels = {content: label for label, content in enumerate(copies)}
    has_repeats = max(copies.values(), default=0) > 1
    whole = []
    for subdomain, found in zip(subdomains, lists, strict=True):
        key = int.from_bytes(hashlib.sha256(f"{seed} {subdomain.name}".encode()).digest()[:4])
        own = [labels[identity.content] for identity in found] if has_repeats else None
        whole.append(Cases(key, len(found) or None, 0, noise != "none", None, own or None))
    if validation == 0:
        return whole
    _refuse_held_out_copies(subdomains, lists)
    share = max(validation or 0, _HELD_SHARE)
    is_held = _sides(subdomains, lists, whole, share, learned)
    held = [{each.content for each in found if is_held[each.content]} for found in lists]
    least = MIN_PAIRS if noise == "none" else LEAST_FRESH  # with no seeds, each gives one pair
    if _fresh_instances(subdomains, whole, held) < least:
        held = [contents if len(contents) >= least else set() for contents in held]
        # What one subdomain now learns on is not fresh in another.
        while shared := set().union(*held) & {
            each.content
            for found, own in zip(lists, held, strict=True)
            if not own
            for each in found
        }:
            held = [set() if own & shared else own for own in held]
    return list(map(_holding_back, whole, lists, held))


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


def _refuse_held_out_copies(subdomains: Sequence[Subdomain], lists: list[list[Identity]]) -> None:
    homes = list(zip(subdomains, lists, strict=True))
    learned = {each.content: s.name for s, found in homes if s.role != "test" for each in found}
    for subdomain, found in homes:
        for position, (_, content) in enumerate(found if subdomain.role == "test" else ()):
            if content in learned:
                name = (instance_names(subdomain) or [])[position]
                raise InputError(
                    f"{name} is held out in {subdomain.name!r}, but {learned[content]!r} has the "
                    "same instance to learn on; remove one of the two"
                )


def _sides(
    subdomains: Sequence[Subdomain],
    lists: list[list[Identity]],
    whole: list[Cases],
    share: float,
    learned: Collection[str],
) -> dict[Hashable, bool]:
    """Whether each content is held back. Its copies, in whatever subdomain, go with it."""
    is_held = {each.content: False for found in lists for each in found if each.digest in learned}
    for subdomain, found, cases in zip(subdomains, lists, whole, strict=True):
        contents = list(dict.fromkeys(found[position].content for position in cases.shuffled))
        enough = math.ceil(max(len(contents) * share, MIN_PAIRS / len(subdomains)))
        wanted = len(contents) if subdomain.role == "test" else min(enough, len(contents) // 2)
        wanted -= sum(is_held.get(content, False) for content in contents)
        undecided = [content for content in contents if content not in is_held]
        is_held |= {content: turn < wanted for turn, content in enumerate(undecided)}
    # Another subdomain may have held back all that this one has.
    for subdomain, found in zip(subdomains, lists, strict=True):
        if subdomain.role != "test" and all(is_held[each.content] for each in found):
            is_held |= {each.content: False for each in found}
    return is_held


def _fresh_instances(
    subdomains: Sequence[Subdomain], whole: list[Cases], held: list[set[Hashable]]
) -> float:
    """As the verdict counts them: a heavy subdomain that holds back few lowers their worth."""
    shares: dict[Hashable, float] = defaultdict(float)
    for subdomain, cases, contents in zip(subdomains, whole, held, strict=True):
        for content in contents if cases.size != 1 else ():
            shares[content] += subdomain.weight / len(contents)
    total = sum(subdomain.weight for subdomain in subdomains)
    return total**2 / sum(share**2 for share in shares.values()) + 1e-9 if shares else math.inf


def _holding_back(cases: Cases, found: list[Identity], held: set[Hashable]) -> Cases:
    order = sorted(cases.shuffled, key=lambda position: found[position].content not in held)
    count = sum(identity.content in held for identity in found)
    return replace(cases, held_back=count, order=None if order == cases.shuffled else order)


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
