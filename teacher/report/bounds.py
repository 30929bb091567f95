"""How a heuristic stood against the bounds on other measures, as rows and sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from teacher.errors import brief
from teacher.report.formatting import Rows, number
from teacher.stats.bounds import Bound
from teacher.study import Study

Row = Mapping[str, Any]


def bound_rows(study: Study) -> Rows:
    rows = [
        [
            limit(row),
            row["subdomain"],
            number(row["baseline_mean"]),
            number(row["pick_mean"]),
            ratio(row["ratio"], row["low"], row["high"]),
            f"{row['pwin']:.3f}",
            row["status"],
        ]
        for row in study.bounds
    ]
    header = ["bound", "subdomain", "baseline", "pick", "ratio (95%)", "Pwin", "status"]
    return rows and [header, *rows]


def limit(row: Row) -> str:
    return str(Bound(row["measure"], row["kind"], row["limit"]))


def ratio(mean: float | None, low: float | None, high: float | None) -> str:
    if mean is None:
        return "-"
    return f"{mean:.3f}" + ("" if low is None else f" ({low:.3f} to {high:.3f})")


def bound_notes(study: Study) -> Iterator[str]:
    for bound in study.setup.bounds:
        if not bound.admits_baseline:
            way_on = "No heuristic of the pool met it." * (study.pick == study.baseline)
            way_on = way_on or "The verdict compares objectives; to meet the bound, use the pick."
            yield f"The baseline itself is outside the bound {bound}. {way_on}"
    for name, bounds in study.summary.rival_bounds.items():
        if past := [limit(bound) for bound in bounds if bound["status"] == "broken"]:
            yield f"The rival {name} breaks {brief(past)}."


def bound_sentences(study: Study) -> Iterator[str]:
    for row in study.summary.bounds:
        bound = f"The bound {limit(row)}"
        names = [s["subdomain"] for s in row["subdomains"] if s["status"] == row["status"]]
        if row["status"] == "held":
            yield f"{bound} held."
        elif row["status"] == "broken":
            yield f"{bound} is broken {f'in {brief(names)}' if names else 'on the whole'}."
        elif names:
            yield f"{bound} is not clearly broken, but is within noise in {brief(names)}."
        else:
            yield f"{bound} could not be checked."
