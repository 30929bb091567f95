"""Whether a pick is safe to use in place of the baseline, and what it would take to know."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, ndtri

from teacher.stats.bounds import SHOWN, Measurements, bound_rows, margins
from teacher.stats.comparison import (
    LEVEL,
    Estimate,
    Pairs,
    has_enough_pairs,
    scaled_gain,
    unit_labels,
)

# A study that is extended for ever still says "better" by chance at most FALSE_CLAIMS of the time.
FALSE_CLAIMS = 0.025
_FIRST_ROUND = 0.64  # its share of that; round k gets 1 / (k (k + 1)) of the rest
_EARLY = 0.15  # of a round's share, the part for stopping before its ceiling
BADLY = 0.2  # a subdomain that loses this share of its cost is not made up for by the others
_MORE_FAILURES = 0.1  # the level of the sign test on cases that only one of the two failed
_CAUTION = 2  # a risk is known from few events, so the gain must outweigh so many times it
_CLIP = 4
_POWER = 0.9


class Evidence(NamedTuple):
    """The pick against the baseline."""

    subdomains: Mapping[str, Pairs]
    bounds: Measurements
    failures: tuple[int, int] = (0, 0)  # cases with no result from the baseline alone; the pick
    risk: float = 0.0  # the share of its cost that rare disasters add, beyond those in these cases


class Judgement(NamedTuple):
    """`reason` is one of the following, and `subdomains` are those that it is about.

    better: "gain". worse: "loss", "harm" (in a subdomain), "bound_broken". inconclusive: "too_few",
    "noise", "small_gain", "suspect" (of harm), "failures", "risk", "bound_unshown".
    """

    verdict: str
    reason: str
    subdomains: Sequence[str] = ()
    is_settled: bool = True  # False if more cases might change it


def round_level(number: int) -> float:
    """The chance of a false "better" that the round with this number may take."""
    share = (1 - _FIRST_ROUND) / (number * (number + 1)) if number else _FIRST_ROUND
    return FALSE_CLAIMS * share


def judge(evidence: Evidence, least_gain: float, level: float) -> Judgement:
    """The verdict if no more cases come. Stopping once it `is_settled` keeps the `level`."""
    pairs = list(evidence.subdomains.values())
    bounds = {row["status"] for row in bound_rows(evidence.bounds)}
    gain, loss = _surest_gain(pairs, least_gain), _reversed(scaled_gain(pairs))
    harmed, suspect = _harm(evidence.subdomains)
    if "broken" in bounds:
        is_plain = any(_reversed(m).anytime_chance < LEVEL / 2 for m in margins(evidence.bounds))
        return Judgement("worse", "bound_broken", (), is_plain)
    if harmed and len(pairs) > 1:
        return Judgement("worse", "harm", harmed)
    if not has_enough_pairs(pairs):
        return Judgement("inconclusive", "too_few", (), False)
    if loss.chance < LEVEL / 2:
        return Judgement("worse", "loss", (), loss.anytime_chance < LEVEL / 2)
    if _fails_more(*evidence.failures):
        return Judgement("inconclusive", "failures")
    if gain.chance >= level * (1 - _EARLY):
        is_small = _reversed(gain).anytime_chance < LEVEL or not gain.error
        reason = "small_gain" if is_small and least_gain else "noise"
        return Judgement("inconclusive", reason, (), is_small)
    if suspect and len(pairs) > 1:
        return Judgement("inconclusive", "suspect", suspect, False)
    if not _outweighs_risk(evidence, least_gain):
        return Judgement("inconclusive", "risk", (), False)
    if bounds - {"held"}:
        return Judgement("inconclusive", "bound_unshown", (), False)
    is_plain = all(m.anytime_chance < LEVEL for m in margins(evidence.bounds))
    return Judgement("better", "gain", (), is_plain and gain.anytime_chance < level * _EARLY)


def stands(evidence: Evidence) -> bool:
    """Whether a proof of an earlier round still holds: all that is known now is on its side."""
    is_broken = any(row["status"] in ("broken", "suspect") for row in bound_rows(evidence.bounds))
    is_doubted = is_broken or any(_harm(evidence.subdomains)) or _fails_more(*evidence.failures)
    return _outweighs_risk(evidence, 0.0) and not is_doubted


def replaces(subdomains: Mapping[str, Pairs]) -> bool:
    """Whether a proved pick may take the place of an earlier one, which is the base here."""
    gain = scaled_gain(list(subdomains.values()))
    return gain.mean > gain.error and not any(_harm(subdomains))


def growth_needed(evidence: Evidence, least_gain: float, level: float, doubt: float = 0) -> float:
    """By what factor the evidence must grow to prove the gain and the bounds, if they are as seen.

    With `doubt`, if they are so many standard errors less. Infinite if there is nothing to prove.
    """

    def factor(seen: Estimate, level: float) -> float:
        lead = seen.mean - doubt * seen.error
        return ((ndtri(_POWER) - ndtri(level)) * seen.error / lead) ** 2 if lead > 0 else math.inf

    gain = _surest_gain(list(evidence.subdomains.values()), least_gain)
    bounds = (factor(margin, SHOWN) for margin in margins(evidence.bounds))
    return float(max([factor(gain, level * (1 - _EARLY)), *bounds]))


def instance_share(subdomains: Sequence[Pairs]) -> float:
    """The share of the gain's variance that further seeds on the same instances would leave."""
    units = unit_labels(subdomains)
    instances = len(np.unique(units))
    if instances == len(units):
        return 0.0
    by_instance = scaled_gain(subdomains).error ** 2
    by_case = scaled_gain([each._replace(units=None) for each in subdomains]).error ** 2
    # The two differ by the covariance of one instance's seeds, which is what seeds cannot remove.
    lasting = (by_instance - by_case) * len(units) / (len(units) - instances)
    return float(np.clip(lasting / by_instance, 0, 1)) if 0 < by_instance < math.inf else 0.0


def _outweighs_risk(evidence: Evidence, least_gain: float) -> bool:
    added = _CAUTION * evidence.risk
    at_risk = [p._replace(new=p.new + added * abs(p.new)) for p in evidence.subdomains.values()]
    return scaled_gain(at_risk, least_gain).mean > 0


def _surest_gain(pairs: Sequence[Pairs], least: float) -> Estimate:
    """A few huge wins swell the variance. Clipping them can only understate the gain."""
    plain, clipped = scaled_gain(pairs, least), scaled_gain(pairs, least, _CLIP)
    return clipped if clipped.mean > 0 and clipped.chance < plain.chance else plain


def _harm(subdomains: Mapping[str, Pairs]) -> tuple[list[str], list[str]]:
    """Those in which the pick is badly behind: clearly, and by more than the usual noise allows.

    The second sees what a t-test cannot: a subdomain with few cases, or with one disaster.
    """
    met = {name: pairs.normalized() for name, pairs in subdomains.items() if len(pairs.base)}
    level = LEVEL / 2 / max(len(met), 1)
    changes = {name: _log_changes(pairs) for name, pairs in met.items()}
    deviations = [each - np.median(each) for each in changes.values() if len(each) > 2]
    pooled = np.concatenate([[], *(deviations or changes.values())])
    noise = np.median(np.abs(pooled - np.median(pooled))) / ndtri(0.75) if len(pooled) else 0.0
    harmed, suspect = [], []
    for name, pairs in met.items():
        size = np.abs(pairs.base).mean()
        behind = (pairs.new - pairs.base).mean()
        if behind <= BADLY * size:
            continue
        # Seeds are evidence here, since a loss on the instances at hand is a loss.
        loss = _reversed(scaled_gain([pairs._replace(units=None)]))
        # Where a few hard instances rule the means, there are as good as few cases.
        cases = np.abs(pairs.base).sum() ** 2 / (np.square(pairs.base).sum() or 1)
        usual = -ndtri(level) * noise / math.sqrt(max(cases, 1))
        if loss.chance < level and (len(pairs.base) > 2 or pairs.is_exact):
            harmed.append(name)
        elif math.log1p(behind / (size or behind)) > usual:
            suspect.append(name)
    return harmed, suspect


def _log_changes(pairs: Pairs) -> np.ndarray:
    """About the log of each case's ratio, but defined for any signs."""
    size = np.abs(pairs.base) + np.abs(pairs.new)
    return 2 * np.arctanh(0.999 * (pairs.new - pairs.base) / np.where(size, size, 1))


def _fails_more(baseline: int, pick: int) -> bool:
    return pick > baseline and bdtrc(pick - 1, baseline + pick, 0.5) < _MORE_FAILURES


def _reversed(gain: Estimate) -> Estimate:
    return gain._replace(mean=-gain.mean)
