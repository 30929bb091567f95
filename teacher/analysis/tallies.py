"""An evaluation's other tables: the best of several seeds, each measure, and counts of wins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from teacher.analysis.duels import duel
from teacher.analysis.trials import Plan, Trials
from teacher.outcome import Result, best_result
from teacher.results.tables import Table
from teacher.space import Heuristic
from teacher.stats.bounds import bounds_of, measured, ratio_figures
from teacher.stats.comparison import Pairs
from teacher.stats.probability import paired_pwin

Field = dict[str, Heuristic]


def best_rows(trials: Trials, field: Field, plan: Plan, seeds: int) -> Table:
    """The best run of each case's `seeds`, or with one seed a case, of each instance's runs."""
    table = Table()
    for index, cases in plan.items():
        groups: dict[int, list] = {}
        for number, case in enumerate(cases):
            groups.setdefault(number // seeds if seeds > 1 else case.instance, []).append(case)
        bests = [
            [best_result(trials.results(h, index, g), trials.maximize) for g in groups.values()]
            for h in field.values()
        ]
        sample = trials.sample(index, bests, [group[0] for group in groups.values()])
        for row, (name, pwin) in enumerate(zip(field, paired_pwin(sample.costs), strict=True)):
            place = {"subdomain": trials.subdomains[index].name, "heuristic": name}
            figures = moments(bests[row]) | {"seeds": max(map(len, groups.values()))}
            table.append(place | figures | {"pwin": float(pwin)} | duel([sample.pairs(0, row)]))
    return table


def measure_rows(trials: Trials, field: Field, plan: Plan) -> Table:
    """Every measure but the objective. Lower wins, unless it is bounded from below only."""
    problem, table = trials.problem, Table()
    signs = {bound.measure: bound.sign for bound in reversed(bounds_of(problem))}
    for index, cases in plan.items():
        results = (r for h in field.values() for r in trials.results(h, index, cases))
        names = dict.fromkeys(name for result in results for name in result.measures or ())
        units = np.array([case.unit for case in cases])
        for name in (name for name in names if problem.objective not in (None, name)):
            sign = signs.get(name, 1)
            values = np.array([trials.measure(h, index, cases, name) for h in field.values()])
            for who, own, pwin in zip(field, values, paired_pwin(sign * values), strict=True):
                both = measured(values[0], own, units, False)
                if not len(both.base):
                    continue
                row: dict[str, Any] = {"subdomain": trials.subdomains[index].name, "heuristic": who}
                ratio = ratio_figures(both, sign)
                row |= {"measure": name, "mean": ratio["pick_mean"], "pwin": float(pwin)}
                row |= {key: ratio[key] for key in ("n", "ratio")}
                row |= {"ratio_low": ratio["low"], "ratio_high": ratio["high"]}
                table.append(row | duel([Pairs(sign * both.base, sign * both.new, both.units)]))
    return table


def tally(means: Table, bests: Table, measures: Table) -> Table:
    """For each heuristic and figure, the subdomains in which it is ahead, level and behind."""
    counts: dict[tuple[str, str, str | None], dict[str, int]] = {}
    for by, table in (("mean", means), ("best", bests), ("mean", measures)):
        for row in table:
            key = row["heuristic"], by, row.get("measure")
            count = counts.setdefault(key, {"wins": 0, "ties": 0, "losses": 0})
            is_level = abs(row["gain"]) < 1e-12
            count["ties" if is_level else "wins" if row["gain"] > 0 else "losses"] += 1
    return Table(
        {"heuristic": name, "by": by, "measure": measure, **count}
        for (name, by, measure), count in counts.items()
    )


def moments(results: Sequence[Result]) -> dict[str, Any]:
    values = np.array([r.value for r in results if r.has_value], float)
    return {
        "n": len(results),
        "mean": float(values.mean()) if len(values) else None,
        "sd": float(values.std(ddof=1)) if len(values) > 1 else None,
        **{s: sum(r.status == s for r in results) for s in ("censored", "unsolved", "failed")},
    }
