"""A front's members against the baseline, and a pick among them by bounds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from teacher.errors import InputError, positive, unknown
from teacher.formatting import assignments, lines
from teacher.results.findings import Findings
from teacher.results.gains import Scale
from teacher.results.history import History
from teacher.space import Heuristic
from teacher.stats.bounds import Bound, Measurements, bound_rows
from teacher.stats.comparison import Pairs, gain_figures
from teacher.stats.pareto import non_dominated
from teacher.stats.verdict import Evidence, judge, round_level
from teacher.storage.records import BASELINE, Setup

Row = dict[str, Any]


def front_rows(history: History, members: list[int]) -> list[Row]:
    """Each with its figures in every objective, the best in the first objective first.

    On fresh cases, one that is past a bound or that another dominates is left out. Until there are
    such cases, the members keep their order and have no figures.
    """
    rows: list[Row] = [
        {"candidate": member, "figures": _figures(history, member)}
        for member in members
        if member not in history.rejected and "broken" not in _statuses(_bounds(history, member))
    ] or [{"candidate": BASELINE, "figures": _figures(history, BASELINE)}]
    if not all(row["figures"] for row in rows):
        return [row | {"figures": {}} for row in rows]
    points = np.array([[-own["gain"] for own in row["figures"].values()] for row in rows])
    is_kept = non_dominated(points)
    return [rows[index] for index in points[:, 0].argsort(kind="stable") if is_kept[index]]


def scale_of(setup: Setup, objective: str) -> Scale:
    """Only the first objective may be maximized."""
    return Scale.of(setup) if objective == setup.objective else Scale()


def _pairs(history: History, member: int, objective: str) -> dict[str, Pairs]:
    return {
        history.setup.subdomains[b.subdomain].name: history.sample(b, objective).pairs(0, 1)
        for b in history.validated([BASELINE, member])
    }


def _figures(history: History, member: int) -> dict[str, Row]:
    objectives = history.setup.objectives
    found = {o: gain_figures(list(_pairs(history, member, o).values())) for o in objectives}
    return found if found[objectives[0]]["pairs"] else {}


def _bounds(history: History, member: int, bounds: list[Bound] | None = None) -> Measurements:
    return history.measurements_on(history.validated([BASELINE, member]), bounds)


def _statuses(measurements: Measurements) -> set[str]:
    return {row["status"] for row in bound_rows(measurements)}


@dataclass(frozen=True)
class FrontPick:
    """A member of a study's front, with a verdict of its own.

    Attributes
    ----------
    name, pick
        The member's name in the study, and its heuristic.
    objective
        The one in which it is the best of those inside the bounds: the first that has no bound.
    verdict
        "better" if it is shown to keep the bounds and to beat the baseline in `objective`, allowing
        for the choice among all the members; else "worse" or "inconclusive".
    bounds
        How each stood: "held", "unclear" or "suspect".
    figures
        For each objective, its gain over the baseline and its ratio to it, with 95% intervals.
    study
        The study whose front it is from.
    """

    name: str
    pick: Heuristic
    objective: str
    verdict: str
    bounds: dict[str, str]
    figures: dict[str, Row]
    study: Findings

    def plain(self) -> dict[str, Any]:
        """What `--json` prints."""
        found = {name: value for name, value in vars(self).items() if name != "study"}
        return found | {"pick": self.pick.plain()}

    def __str__(self) -> str:
        gains = [
            f"{name}: {scale_of(self.study.setup, name).gain(own, '95% interval: ')}"
            for name, own in self.figures.items()
        ]
        bounds = [f"The bound {bound}: {status}." for bound, status in self.bounds.items()]
        verdict = f"Verdict on {self.objective}, against the baseline: {self.verdict}."
        return lines([f"{self.name}: {assignments(self.pick)}", *gains, *bounds, verdict])


def pick_within(study: Findings, limits: Mapping[str, Mapping[str, float] | None]) -> FrontPick:
    """`limits` has "at_most" and "at_least". One that is shown to keep them goes before others."""
    if not (study.summary.front and study.summary.front[0]["figures"]):
        raise InputError("the study has no front that was measured on fresh cases")
    setup, history, bounds = study.setup, study.history, _checked_bounds(study.setup, limits)
    bounded = {bound.measure for bound in bounds}
    objective = next((o for o in setup.objectives if o not in bounded), setup.objectives[0])
    rows = sorted(study.summary.front, key=lambda row: -row["figures"][objective]["gain"])
    found = [(row, _bounds(history, row["candidate"], bounds)) for row in rows]
    held = [each for each in found if _statuses(each[1]) <= {"held"}]
    if not (inside := held or [each for each in found if _seems_inside(each[1])]):
        raise InputError(f"no member of the front keeps {' and '.join(map(str, bounds))}")
    row, measurements = inside[0]
    member = row["candidate"]
    measurements = {**_bounds(history, member), **measurements}
    failures = history.lone_failures(history.validated([BASELINE, member]))
    evidence = Evidence(_pairs(history, member, objective), measurements, failures)
    level = round_level(study.summary.round) / max(len(study.progress.state.members), len(rows))
    verdict = judge(evidence, setup.min_gain * (objective == setup.objective), level).verdict
    standing = dict(zip(map(str, measurements), bound_rows(measurements), strict=True))
    statuses = {bound: own["status"] for bound, own in standing.items()}
    heuristic, name = study.heuristic(member), study.name(member)
    return FrontPick(name, heuristic, objective, verdict, statuses, row["figures"], study)


def _seems_inside(measurements: Measurements) -> bool:
    each = ((bound, own) for bound, homes in measurements.items() for own in homes.values())
    return all(bound.excess(*own[:2]).mean() <= 0 for bound, own in each if len(own.base))


def _checked_bounds(setup: Setup, limits: Mapping[str, Any]) -> list[Bound]:
    bounds = []
    for kind, ratios in limits.items():
        if not isinstance(ratios, Mapping | None):
            raise InputError(f"{kind} must map objectives to ratios, not be {ratios!r}")
        for name, ratio in (ratios or {}).items():
            if name not in setup.objectives:
                raise unknown("objective of a front", name, setup.objectives)
            bounds.append(Bound(name, kind, positive(f"{kind}[{name!r}]", ratio)))
    return bounds
