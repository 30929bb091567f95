"""Whether groups of subdomains each need a heuristic of their own.

Each subdomain has a table of costs with a row for each heuristic, the single pick first.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from teacher.stats.comparison import LEVEL, MIN_UNITS, Estimate, Pairs, scaled_gain, unit_labels

MOST_GROUPS = 4


class Sample(NamedTuple):
    """Heuristics' costs on cases of one subdomain, NaN where a run was not made."""

    costs: np.ndarray
    units: np.ndarray  # cases with one label are one observation
    weight: float = 1.0
    barred: Sequence[int] = ()  # the rows that are past a bound here
    population: float = math.inf  # how many different cases there are to draw

    def pairs(self, base: int, new: int) -> Pairs:
        both = ~np.isnan(self.costs[base] + self.costs[new])
        costs, is_exact = self.costs[:, both], both.sum() >= self.population
        return Pairs(costs[base], costs[new], self.units[both], self.weight, is_exact)

    def on(self, cases: np.ndarray) -> "Sample":
        return self._replace(costs=self.costs[:, cases], units=self.units[cases])


def gain_of(samples: Sequence[Sample], base: int, new: int) -> Estimate:
    return scaled_gain([sample.pairs(base, new) for sample in samples])


def proposals(samples: Sequence[Sample]) -> Iterator[list[int]]:
    """The best row for each subdomain if two heuristics are allowed, then three, and so on."""
    gains = np.column_stack([_gains(sample) for sample in samples])
    if len(gains) < 2:
        return
    totals = np.array([np.maximum(row, gains).sum(axis=1) for row in gains])
    chosen = [int(row) for row in np.unravel_index(totals.argmax(), totals.shape)]
    while len(chosen) <= MOST_GROUPS:
        rows = [chosen[index] for index in gains[chosen].argmax(axis=0)]
        if len(set(rows)) < len(chosen):
            return
        yield rows
        chosen.append(int(np.maximum(gains[chosen].max(axis=0), gains).sum(axis=1).argmax()))


def confirmed(proposed: Sequence[list[int]], fresh: Sequence[Sample]) -> list[int] | None:
    """The last proposal that holds on fresh cases, with all before it, which keeps the level."""
    accepted = None
    for rows in proposed:
        if not _holds(rows, fresh):
            break
        accepted = rows
    return accepted


def split_pairs(rows: list[int], samples: Sequence[Sample]) -> list[Pairs]:
    """The single pick against each subdomain's own."""
    return [sample.pairs(0, row) for row, sample in zip(rows, samples, strict=True)]


def _holds(rows: list[int], fresh: Sequence[Sample]) -> bool:
    if any(row in sample.barred for row, sample in zip(rows, fresh, strict=True)):
        return False
    changed = [pairs for row, pairs in zip(rows, split_pairs(rows, fresh), strict=True) if row]
    observations = len(np.unique(unit_labels(changed)))
    if observations < MIN_UNITS or not _is_ahead(scaled_gain(changed), LEVEL):
        return False
    # Beating the pick may only show that the pick was unlucky. Groups must disagree as well.
    for own, other in permutations(set(rows), 2):
        home = [sample for row, sample in zip(rows, fresh, strict=True) if row == own]
        is_barred = any(other in sample.barred for sample in home)
        if not is_barred and not _is_ahead(gain_of(home, other, own), 2 * LEVEL):
            return False
    return True


def _is_ahead(gain: Estimate, level: float) -> bool:
    return gain.mean > 0 and gain.p_value < level


def _gains(sample: Sample) -> np.ndarray:
    """Each row's weighted gain over the first. One that never ran, or is barred, comes last."""
    ran = ~np.isnan(sample.costs + sample.costs[0])
    ran[list(sample.barred)] = False
    ahead = np.sum(sample.costs[0] - sample.costs, axis=1, where=ran)
    size = np.sum(np.abs(sample.costs[0]) + np.abs(sample.costs), axis=1, where=ran) / 2
    return sample.weight * np.where(ran.any(axis=1), ahead / np.where(size, size, 1), -3)
