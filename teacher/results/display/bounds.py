"""How a heuristic stood against the bounds on other measures, as rows and sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from teacher.errors import brief
from teacher.formatting import Rows, number
from teacher.results.findings import Findings
from teacher.stats.bounds import Bound

Row = Mapping[str, Any]


def bound_rows(study: Findings) -> Rows:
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


def excluding_baseline(study: Findings) -> list[str]:
    return [str(bound) for bound in study.setup.bounds if not bound.admits_baseline]


def bound_notes(study: Findings) -> Iterator[str]:
    if outside := excluding_baseline(study):
        yield f"The baseline itself is outside {brief(outside)}."
        if study.finished and study.pick == study.baseline:
            yield "No heuristic of the pool met it."
    for name, bounds in study.summary.rival_bounds.items():
        if past := [limit(bound) for bound in bounds if bound["status"] == "broken"]:
            yield f"The rival {name} breaks {brief(past)}."


def bound_sentences(study: Findings) -> Iterator[str]:
    for row in study.summary.bounds:
        bound = f"The bound {limit(row)}"
        names = [s["subdomain"] for s in row["subdomains"] if s["status"] == row["status"]]
        if row["status"] == "held":
            tolerance = row.get("tolerance")
            yield f"{bound} held{f', to within {tolerance:.0%}' if tolerance else ''}."
        elif row["status"] == "broken":
            yield f"{bound} is broken {f'in {brief(names)}' if names else 'on the whole'}."
        elif row["status"] == "suspect":
            yield f"It may break a bound: {limit(row)} looks broken in {brief(names)}."
        elif names:
            yield f"{bound} is not clearly broken, but is within noise in {brief(names)}."
        else:
            yield f"{bound} could not be checked."
