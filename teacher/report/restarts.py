"""A multistart as text."""

from collections.abc import Sequence

from teacher.errors import cause_of
from teacher.multistart.fitting import Fit
from teacher.multistart.result import Arm, Multistart
from teacher.report.formatting import layout, number, p_value, printable

ENDINGS = {
    "target": "; it meets the target",
    "optimal": "; it is proved optimal",
    "infeasible": "; it is proved that there is none",
    "exhausted": "; the seed changes nothing, so each arm ran once",
    "interrupted": "; interrupted",
}


def describe(found: Multistart) -> str:
    spent = f"{found.restarts:,} restart{'s' * (found.restarts > 1)} in {found.seconds:.2f} s"
    if found.status in ("unsolved", "failed"):
        headline = f"No solution from {spent}"
    else:
        remark = " (censored)" if found.status == "censored" else ""
        headline = f"Best of {spent}: {_value(found.value)}{remark}, from {printable(found.arm)}"
    rows = [_arm_row(arm, found.value) for arm in found.arms.values()]
    header = ["arm", "model", "pulls", "unsolved", "failed", "best", "chance of better"]
    failures = [
        printable(f"{arm.name} first failed with {cause_of(arm.error)}")
        for arm in found.arms.values()
        if arm.error
    ]
    table = layout([header, *rows], left=2)
    return "\n".join([f"{headline}{ENDINGS.get(found.stopped, '')}.", table, *failures])


def describe_fits(fits: Sequence[Fit]) -> str:
    if not any(fit.freedom for fit in fits):
        return "too few values, or too many equal ones, to test a fit"
    rows = [[fit.name, number(fit.chi_square), fit.freedom, _chance(fit.p_value)] for fit in fits]
    return layout([["distribution", "chi-square", "freedom", "p"], *rows])


def _arm_row(arm: Arm, best: float | None) -> list[object]:
    parameters = arm.model or {}
    kind = parameters.pop("kind", None)
    model = f"{kind}({', '.join(map(number, parameters.values()))})" if kind else "-"
    misses = [arm.statuses.get(status, 0) for status in ("unsolved", "failed")]
    return [
        arm.name,
        model,
        arm.pulls,
        *misses,
        _value(arm.best),
        _chance(arm.chance_to_beat(best)),
    ]


def _chance(chance: float | None) -> str:
    return "-" if chance is None else p_value(chance)


def _value(value: float | None) -> str:
    """In full, since the best values of two arms may differ in the last digit."""
    return "-" if value is None else f"{value + 0.0:.15g}"
