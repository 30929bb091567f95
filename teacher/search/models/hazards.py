"""Hangs, crashes and other disasters: where in the space they happen, and what they cost.

A model of typical results hardly notices one run in fifty, though it may rule the mean.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, expit, logsumexp, xlogy

from teacher.effort import USUAL_PENALTY
from teacher.search.models.scores import Heat
from teacher.stats.costs import CENSORED, FINISHED, UNSOLVED
from teacher.storage.records import Setup

_MOST_REGIONS = 6
_EVIDENCE = 4.0  # the log likelihood that a region must earn, beyond what trying each column costs
_MARGIN = 2.0  # a region reaches past its last disaster, by as many runs as would have had so many
_SUSPICION = 5.0  # disasters that a neighbourhood would have had, before it is taken for safe


class Losses(NamedTuple):
    """An entry for each run."""

    candidate: np.ndarray
    loss: np.ndarray  # how far behind its rivals it was, as a share of the subdomain's usual cost
    behind: np.ndarray  # the same, as a share of its rivals' cost
    is_finished: np.ndarray
    subdomain: np.ndarray
    case: np.ndarray


class Region(NamedTuple):
    """The points on one side of a threshold, less those of the regions before it."""

    column: int
    sign: int
    threshold: float
    rate: float  # of disasters in it

    def holds(self, points: np.ndarray) -> np.ndarray:
        return self.sign * points[..., self.column] >= self.threshold


def losses_in(
    heats: list[Heat], setup: Setup, units: Mapping[int, float] = {}, strangers: ArrayLike = ()
) -> Losses:
    """No result counts as a timeout, or with no cutoff as the usual penalty on the usual cost.

    `units` may give a subdomain's usual cost. Otherwise it is that of its latest runs. The timeouts
    of `strangers` are no sign of how the others' capped runs would have ended.
    """
    by_subdomain = defaultdict(list)
    for heat in heats:
        by_subdomain[heat.subdomain].append(heat)
    found = [Losses(*(np.empty(0, kind) for kind in (int, float, float, bool, int, int)))]
    for subdomain, own in by_subdomain.items():
        cost, severity, cap = (
            np.concatenate([getattr(heat, table).ravel() for heat in own])
            for table in ("cost", "severity", "cap")
        )
        rivals = np.concatenate([_rivals_cost(heat).ravel() for heat in own])
        finished = np.abs(cost[severity == FINISHED])
        recent = finished[: max(50, len(finished) // 4)].clip(0, 1e300)
        typical = np.minimum(recent, 5 * np.median(recent)).mean() if len(recent) else 0
        usual = units.get(subdomain) or typical or 1
        candidate = np.concatenate([np.repeat(heat.candidates, len(heat.cases)) for heat in own])
        timeout = (setup.cutoff or 0) * (setup.penalty or 0)
        if timeout:
            whole = _uncapped(cost, severity, cap, timeout, ~np.isin(candidate, strangers))
            cost = np.where(severity >= UNSOLVED, timeout, whole)
        rivals = np.where(np.isfinite(rivals), rivals, usual)
        with np.errstate(over="ignore", invalid="ignore"):
            losses = (cost - rivals) / [np.full(len(cost), usual), abs(rivals) + usual / 100]
        loss, behind = np.nan_to_num(losses, nan=USUAL_PENALTY).clip(0, 1e100)
        case = np.concatenate([np.tile(heat.cases, len(heat.candidates)) for heat in own])
        home = np.full(len(case), subdomain)
        found.append(Losses(candidate, loss, behind, severity == FINISHED, home, case))
    return Losses(*map(np.concatenate, zip(*found, strict=True)))


def hazardous_regions(points: np.ndarray, runs: np.ndarray, disasters: np.ndarray) -> list[Region]:
    """Peel off, one at a time, the half-space in which disasters are most clearly commoner."""
    regions: list[Region] = []
    while len(regions) < _MOST_REGIONS and (region := _worst_half(points, runs, disasters)):
        regions.append(region)
        rest = ~region.holds(points)
        points, runs, disasters = points[rest], runs[rest], disasters[rest]
    return regions


def region_of(points: np.ndarray, regions: list[Region]) -> np.ndarray:
    """Each point's region, or their number if it is in none."""
    return np.argmax(
        [*(region.holds(points) for region in regions), np.ones(len(points), bool)], axis=0
    )


def rate_near(points: np.ndarray, runs: np.ndarray, disasters: np.ndarray, own: int) -> float:
    """A cautious estimate of one point's rate of disasters, from its own runs and its neighbours'.

    A ball round the point gives its disasters, and up to one more, over its runs. The one more
    fades where the ball has had enough runs to differ from what surrounds it. A larger ball counts
    as far as its runs look alike.
    """
    regions = hazardous_regions(points, runs, disasters)
    region = region_of(points, regions)
    inside = np.flatnonzero(region == region[own])
    distance = ((points[inside] - points[own]) ** 2).sum(axis=1) - (inside == own)
    nearest = inside[distance.argsort(kind="stable")]
    met, seen = runs[nearest].cumsum(), disasters[nearest].cumsum()
    sizes = met[0] * 2.0 ** np.arange(np.log2(met[-1] / met[0]) + 1)
    ends = np.unique(met.searchsorted(sizes).clip(max=len(met) - 1))
    met, seen = met[ends], seen[ends]
    beyond = min((each.rate for each in regions), default=0.0)
    around = np.append(np.diff(seen) / np.diff(met), beyond)
    unseen = _SUSPICION / np.maximum(around * met, _SUSPICION)
    rate = (seen[0] + unseen[0]) / met[0]
    for ball in range(1, len(met)):
        inner = _log_evidence(seen[:ball], met[:ball])
        outer = _log_evidence(seen[ball] - seen[:ball], met[ball] - met[:ball])
        parted = logsumexp(inner + outer) - np.log(ball)
        alike = expit(_log_evidence(seen[ball], met[ball]) - parted) if seen[ball] else 1.0
        rate += alike * ((seen[ball] + unseen[ball]) / met[ball] - rate)
    return float(rate)


def _rivals_cost(heat: Heat) -> np.ndarray:
    """For each run, the lower quartile on its case; NaN if hardly any rival has a result."""
    ordered = np.sort(heat.cost, axis=0)
    return np.broadcast_to(ordered[len(ordered) // 4], ordered.shape)


def _uncapped(
    cost: np.ndarray, severity: np.ndarray, cap: np.ndarray, timeout: float, is_telling: np.ndarray
) -> np.ndarray:
    """A capped run costs what the uncapped ones did that went on past its cap."""
    free, cost = cost[is_telling & (cap == np.inf) & (severity <= CENSORED)], cost.copy()
    is_capped = (severity == CENSORED) & (cap < np.inf)
    for limit in np.unique(cap[is_capped]):
        guess = np.sqrt(limit * timeout)
        cost[is_capped & (cap == limit)] = np.append(free[free > limit], guess).mean()
    return cost


def _worst_half(points: np.ndarray, runs: np.ndarray, disasters: np.ndarray) -> Region | None:
    if disasters.sum() < 2 or len(points) < 2:
        return None
    sides = np.hstack([points, -points])
    order = np.argsort(-sides, axis=0, kind="stable")
    values = np.take_along_axis(sides, order, axis=0)
    met, seen = runs[order].cumsum(axis=0), disasters[order].cumsum(axis=0)
    rest_met, rest_seen = runs.sum() - met[:-1], disasters.sum() - seen[:-1]
    is_cut = (values[:-1] > values[1:]) & (seen[:-1] * rest_met > rest_seen * met[:-1])
    fit = _log_likelihood(seen[:-1], met[:-1]) + _log_likelihood(rest_seen, rest_met)
    earned = np.where(is_cut, fit - _log_likelihood(disasters.sum(), runs.sum()), 0)
    row, side = np.unravel_index(earned.argmax(), earned.shape)
    if earned[row, side] < _EVIDENCE + np.log(sides.shape[1]):
        return None
    rate = seen[row, side] / met[row, side]
    reach = met[:, side].searchsorted(met[row, side] + _MARGIN * (1 - rate) / rate, "right") - 1
    cuts = np.flatnonzero(values[:-1, side] > values[1:, side])
    threshold = values[cuts[cuts <= reach][-1], side]
    sign, column = divmod(int(side), points.shape[1])
    return Region(column, -1 if sign else 1, float(threshold), float(rate))


def _log_evidence(seen: np.ndarray, met: np.ndarray) -> np.ndarray:
    """That the runs share one rate, under Jeffreys' prior."""
    return betaln(seen + 0.5, met - seen + 0.5) - betaln(0.5, 0.5)


def _log_likelihood(seen: np.ndarray, met: np.ndarray) -> np.ndarray:
    return xlogy(seen, seen / met) + xlogy(met - seen, 1 - seen / met)
