"""Bounds on the mean of a measure in each subdomain, relative to the baseline's on shared cases."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from teacher.problem import Problem
from teacher.stats.comparison import LEVEL, Estimate, estimate
from teacher.stats.probability import paired_pwin

DOUBTFUL = 0.5  # a level for choosing, where it is better to err inside a bound
SHOWN = 0.1  # the one-sided level at which each subdomain must be inside
TOLERANCE = 0.05  # of a bound that leaves no slack, which a heuristic just as good cannot prove
_FAR = 0.1  # a mean so far past its limit, as a share of it, is suspect however noisy it is
_STATUSES = ("held", "unclear", "suspect", "broken")  # the first and the last are beyond noise
_MANY = 5
_ROUNDING = 1e-9
_LEAST_UNITS = 3  # two counts are too often off by the same amount, which looks like no noise


class Bound(NamedTuple):
    measure: str
    kind: str  # "at_most" or "at_least"
    ratio: float

    def __str__(self) -> str:
        return f"{self.measure} {'<=' if self.sign > 0 else '>='} {self.ratio:g} x baseline"

    @property
    def sign(self) -> int:
        return 1 if self.kind == "at_most" else -1

    @property
    def admits_baseline(self) -> bool:
        return self.sign * (self.ratio - 1) >= 0

    @property
    def tolerance(self) -> float:
        return TOLERANCE if self.ratio == 1 else 0.0

    def excess(self, base: np.ndarray, new: np.ndarray) -> np.ndarray:
        """How far each value is past the limit, as a share of the baseline's mean.

        The limit is the baseline's mean plus `ratio - 1` times its size, whatever its sign.
        """
        mean = base.mean()
        limit = base * (1 + (self.ratio - 1) * np.sign(mean))
        size = abs(mean) or np.abs(new).mean() or 1.0
        return self.sign * (new - limit) / size - _ROUNDING


class Measured(NamedTuple):
    """One measure of the baseline and another heuristic on the same cases of one subdomain."""

    base: np.ndarray
    new: np.ndarray
    units: np.ndarray
    is_exact: bool = False  # these are all of the subdomain's cases, so its means are known


Measurements = Mapping[Bound, Mapping[str, Measured]]  # by subdomain


def bounds_of(problem: Problem) -> list[Bound]:
    kinds = {"at_most": problem.at_most, "at_least": problem.at_least}
    return [Bound(m, kind, float(of[m])) for kind, of in kinds.items() for m in sorted(of)]


def measured(base: np.ndarray, new: np.ndarray, units: np.ndarray, is_exact: bool) -> Measured:
    """Without the cases in which either run gave no result: those lose on the objective."""
    both = ~np.isnan(base + new)
    return Measured(base[both], new[both], units[both], is_exact)


def broken(measurements: Measurements, level: float = LEVEL) -> list[str]:
    """The measures that are clearly past their bounds."""
    found = _standings(measurements, level).items()
    return [bound.measure for bound, (overall, _) in found if overall == "broken"]


def bound_rows(measurements: Measurements) -> list[dict[str, Any]]:
    """For each bound, how it stands over all subdomains, with a row for each of them."""
    rows = []
    for bound, (overall, each) in _standings(measurements, LEVEL).items():
        subdomains = [
            {"subdomain": name, **ratio_figures(measurements[bound][name], bound.sign), "status": s}
            for name, s in each.items()
        ]
        row = {"measure": bound.measure, "kind": bound.kind, "limit": bound.ratio}
        rows.append(
            row | {"tolerance": bound.tolerance, "status": overall, "subdomains": subdomains}
        )
    return rows


def bounded_verdict(verdict: str, bounds: Iterable[Mapping[str, Any]]) -> str:
    """The verdict on the objective, as far as the rows of `bound_rows` let it stand."""
    statuses = {bound["status"] for bound in bounds}
    if "broken" in statuses:
        return "worse"
    return "inconclusive" if verdict == "better" and statuses - {"held"} else verdict


def margins(measurements: Measurements) -> list[Estimate]:
    """How far inside each bound and its tolerance the heuristic is, in each subdomain."""
    return [
        _margin(bound, _excess(bound, [values], _LEAST_UNITS))
        for bound, subdomains in measurements.items()
        for values in subdomains.values()
        if len(values.base)
    ]


def ratio_figures(values: Measured, sign: int) -> dict[str, Any]:
    """The two means, their ratio with Fieller's 95% interval, and the new one's Pwin.

    The ratio is 1 plus the change as a share of the baseline's size, and None if that is 0.
    """
    base, new = float(values.base.mean()), float(values.new.mean())
    figures: dict[str, Any] = {"n": len(values.base), "baseline_mean": base, "pick_mean": new}
    figures |= dict.fromkeys(["ratio", "low", "high"])
    figures["pwin"] = float(paired_pwin([values.base, values.new], maximize=sign < 0)[1])
    if base:
        figures["ratio"] = ratio = 1 + (new - base) / abs(base)
        residuals = (values.new - values.base * new / base) / abs(base)
        if reach := _fieller(residuals, values.base / base, values.units):
            figures["low"], figures["high"] = ratio + reach[0], ratio + reach[1]
    return figures


def _fieller(residuals: np.ndarray, base: np.ndarray, units: np.ndarray) -> tuple[float, ...]:
    """The shifts s for which a t-test cannot tell the mean of `residuals - s * base` from 0."""
    own, theirs, joint = (estimate(x, units) for x in (residuals, base, residuals + base))
    squared_t = float(stdtrit(own.freedom, 1 - LEVEL / 2)) ** 2
    a, c = 1 - squared_t * theirs.error**2, squared_t * own.error**2
    if a <= 0:  # the baseline's mean may be zero, and then any ratio is possible
        return ()
    b = squared_t * (joint.error**2 - own.error**2 - theirs.error**2) / 2
    root = (b * b + a * c) ** 0.5
    return (-b - root) / a, (-b + root) / a


def _standings(measurements: Measurements, level: float) -> dict[Bound, tuple[str, dict[str, str]]]:
    """Each bound overall and by subdomain: "held", "unclear", "suspect" or "broken".

    A heuristic that sits at every bound is called broken with a chance of at most `level`. Half
    of that goes to the subdomains' own tests, and half to a test for a small excess in them all.
    """
    tests, found = sum(map(len, measurements.values())), {}
    least = _LEAST_UNITS if level <= LEVEL else 2
    for bound, subdomains in measurements.items():
        known = {name: values for name, values in subdomains.items() if len(values.base)}
        each = {n: _standing(bound, [v], least, level / tests) for n, v in known.items()}
        pooled = _standing(bound, [*known.values()], least, level / len(measurements))
        if len(known) >= _MANY and _is_usually_shown(bound, [*known.values()], least):
            inside = (n for n, v in known.items() if bound.excess(*v[:2]).mean() < bound.tolerance)
            each |= {name: "held" for name in inside if each[name] == "unclear"}
        statuses = [*each.values(), "broken" if pooled == "broken" else "held"]
        found[bound] = max(statuses, key=_STATUSES.index) if known else "unclear", each
    return found


def _is_usually_shown(bound: Bound, subdomains: Sequence[Measured], least_units: int) -> bool:
    """Whether the average subdomain is. Among many, some would fail their own test by chance."""
    margin = _margin(bound, _excess(bound, subdomains, least_units))
    return margin._replace(error=margin.error * len(subdomains) ** 0.5).chance < SHOWN / 2


def _standing(bound: Bound, subdomains: Sequence[Measured], least_units: int, level: float) -> str:
    excess = _excess(bound, subdomains, least_units)
    if excess.mean > 0 and excess.p_value < level:
        return "broken"
    if _margin(bound, excess).chance < SHOWN:
        return "held"
    return "suspect" if excess.mean > _FAR * bound.ratio else "unclear"


def _margin(bound: Bound, excess: Estimate) -> Estimate:
    return excess._replace(mean=bound.tolerance - excess.mean)


def _excess(bound: Bound, subdomains: Sequence[Measured], least_units: int) -> Estimate:
    if not subdomains:
        return estimate(np.empty(0))
    values = np.concatenate([bound.excess(each.base, each.new) for each in subdomains])
    if all(each.is_exact for each in subdomains):
        return Estimate(float(values.mean()), 0.0, 1.0)
    units = np.concatenate([each.units for each in subdomains])
    if len(np.unique(units)) >= least_units:
        return estimate(values, units)
    # So few instances speak for themselves only, as one does, and their seeds are the evidence.
    excess = estimate(values)
    return excess if len(values) >= least_units else excess._replace(error=np.inf)
