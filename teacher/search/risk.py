"""What rare disasters near the pick may add to its cost, beyond what validation has seen."""

import math
from collections.abc import Iterable

import numpy as np

from teacher.search.models.hazards import Losses, losses_in, rate_near
from teacher.search.models.scores import gather
from teacher.search.view import View
from teacher.stats.comparison import scaled_gain
from teacher.storage.records import BASELINE, Block

_WINDOW = 20_000  # entries
_TIMES_THE_GAIN = 5  # a smaller loss would have to be so common that validation would show it
_BLOW_UP, _MOST_LOOKS = 100, 10  # times the usual cost; candidates at a time
_NEIGHBOURS, _MOST_EXAMINED, _NEAREST = 9, 500, 5
_PLAIN = 6  # disasters that were to be expected, for none to be no luck
_SELECTED = 0.25  # the pick was chosen for having had few disasters, so its runs vouch for less


def unseen_risk(view: View, pick: int, tests: list[Block], latest_first: Iterable[Block]) -> float:
    """As a share of the pick's cost. `tests` has the baseline and the pick in each subdomain."""
    history = view.history
    validated = [history.sample(block).pairs(0, 1) for block in tests]
    gain = scaled_gain(validated).mean
    if gain <= 0 or all(pairs.is_exact for pairs in validated):
        return 0.0
    units = {s: abs(p.new).clip(0, 1e300).mean() for s, p in enumerate(validated) if len(p.new)}
    fresh = gather(history, tests, math.inf)
    heats = fresh + gather(history, latest_first, _WINDOW)
    known = np.unique(np.concatenate([heat.candidates for heat in heats]))
    points, own = view.catalogue.known_points(known), int(known.searchsorted(pick))
    distances = ((points - points[own]) ** 2).sum(axis=1)
    runs = _distinct(losses_in(heats, view.setup, units, known[distances > np.median(distances)]))
    row = known.searchsorted(runs.candidate)
    disasters = _disasters(runs, points, row, own, _TIMES_THE_GAIN * gain)
    # A wrong answer rules its own heuristic out, and is no matter of chance.
    disasters = disasters[~np.isin(runs.candidate[disasters], list(history.rejected))]
    in_validation = losses_in(fresh, view.setup, units)
    tested = in_validation.loss[in_validation.candidate == pick]

    def risk_of(disasters: np.ndarray) -> float:
        met, seen = np.bincount(row).astype(float), np.bincount(row[disasters], None, len(known))
        met[own] = max(seen[own], len(tested) + (met[own] - len(tested)) * _SELECTED)
        # A candidate whose rate the pick's own runs would have shown has a fault of its own.
        is_apart = (seen - 1) / met * met[own] > _PLAIN * (1 + seen[own])
        met[is_apart], seen[is_apart] = 1, 0
        if not len(disasters := disasters[~is_apart[row[disasters]]]):
            return 0.0
        size = np.median(runs.loss[disasters[:_NEAREST]])
        return float(max(0, rate_near(points, met, seen, own) - (tested >= size / 2).mean()) * size)

    # Each order of magnitude in turn, lest common setbacks hide the size of a rare hang.
    orders = np.log10(runs.loss[disasters] / runs.loss[disasters].min(initial=np.inf)).astype(int)
    return max((risk_of(disasters[orders >= order]) for order in np.unique(orders)), default=0.0)


def second_looks(view: View, leader: int, heats: list[Block], runs: int) -> list[Block]:
    """On the heats' cases, the candidates near the leader whose cost blew up in their only run.

    One such run could be a rare disaster, and outweigh any gain. If it recurs, it is past a cliff.
    """
    history, most = view.history, (runs - sum(heat.runs for heat in heats)) // 2
    earlier = gather(history, history.latest_blocks(), _WINDOW)
    if all(len(heat.cases) > 1 for heat in earlier):  # as in a large study: none ran only once
        return []
    seen = _distinct(losses_in(earlier, view.setup))
    known, row = np.unique(seen.candidate, return_inverse=True)
    if not {BASELINE, leader} <= {*known.tolist()}:
        return []
    points, own = view.catalogue.known_points(known), int(known.searchsorted(leader))
    found = _disasters(seen, points, row, own, _BLOW_UP)
    is_lone = (np.bincount(row)[row] == 1) & ~np.isin(seen.candidate, view.pending)
    again = {}
    for run in found[(is_lone & seen.is_finished)[found]]:
        suspect, home = int(seen.candidate[run]), seen.subdomain[run]
        blocks = (
            Block(heat.subdomain, list(dict.fromkeys([heat.candidates[0], suspect])), [case])
            for heat in heats
            for case in heat.cases
            if heat.subdomain == home and case != seen.case[run]
        )
        again[suspect] = next(blocks, None)
    return [block for block in again.values() if block][: np.clip(most, 0, _MOST_LOOKS)]


def _disasters(
    runs: Losses, points: np.ndarray, row: np.ndarray, own: int, least: float
) -> np.ndarray:
    """The runs, nearest first, that lost far more than the baseline has twice, without warning.

    Where the neighbours do badly too, or the candidate has on all of several cases, the loss shows
    a poor heuristic and no hidden risk.
    """

    def distances(origin: int) -> np.ndarray:
        return ((points - points[origin]) ** 2).sum(axis=1)[row]

    is_baseline = runs.candidate == BASELINE
    large = np.flatnonzero(runs.loss > max(least, 2 * np.sort(runs.loss[is_baseline])[-2:][0]))
    is_hopeless = (np.bincount(row) > 1) & ~np.isin(range(len(points)), np.delete(row, large))
    large = large[~is_baseline[large] & ~is_hopeless[row[large]]]
    large = large[distances(own)[large].argsort(kind="stable")][:_MOST_EXAMINED]
    poor = min(np.median(runs.behind[is_baseline]), 2)
    neighbours = (distances(row[run]).argsort(kind="stable")[:_NEIGHBOURS] for run in large)
    return (
        large[[np.median(runs.behind[near]) <= poor for near in neighbours]]
        if len(large)
        else large
    )


def _distinct(runs: Losses) -> Losses:
    """Once each, though several heats may share a run."""
    _, first = np.unique([runs.candidate, runs.subdomain, runs.case], axis=1, return_index=True)
    first.sort()
    return Losses(*(column[first] for column in runs))
