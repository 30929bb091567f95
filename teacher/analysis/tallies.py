"""An evaluation's tables: the mean, the best of several seeds, each measure, and counts of wins."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from teacher.analysis.duels import duel, guarded
from teacher.analysis.trials import Trials
from teacher.outcome import Result, best_result
from teacher.results.tables import Table
from teacher.space import Heuristic
from teacher.stats.bounds import measured
from teacher.stats.comparison import Pairs, Sample
from teacher.stats.probability import paired_pwin

Field = dict[str, Heuristic]


def mean_rows(trials: Trials, field: Field) -> Table:
    """A row for each subdomain and heuristic, against the first heuristic."""
    table, rivals = Table(), list(field.values())
    for index, sample in zip(trials.plan, samples_of(trials, field), strict=True):
        subdomain, pwins = trials.setup.subdomains[index].name, paired_pwin(sample.costs)
        for row, (name, rival) in enumerate(field.items()):
            figures = _moments(trials.results[rival, index]) | duel([sample.pairs(0, row)])
            figures["pwin"] = float(pwins[row])
            evidence = trials.evidence(rivals[0], rival, [index])
            verdict = guarded(figures["verdict"], evidence, trials.setup.min_gain)["verdict"]
            table.append({"subdomain": subdomain, "heuristic": name, **figures, "verdict": verdict})
    return table


def samples_of(trials: Trials, field: Field) -> list[Sample]:
    """For tests across instances, even if each is a subdomain and has no noise."""
    return [each._replace(population=math.inf) for each in trials.compared(list(field.values()))]


def best_rows(trials: Trials, field: Field, seeds: int) -> Table:
    """The best run of each case's `seeds`, or with one seed a case, of each instance's runs."""
    table, setup = Table(), trials.setup
    for index, cases in trials.plan.items():
        groups: dict[int, list[int]] = {}
        for number, case in enumerate(cases):
            groups.setdefault(number // seeds if seeds > 1 else case.instance, []).append(number)
        bests = Trials(setup, trials.ids, {index: [cases[group[0]] for group in groups.values()]})
        for rival, group in product(trials.ids, groups.values()):
            results = [trials.results[rival, index][number] for number in group]
            bests.record(rival, index, best_result(results, setup.maximize))
        most = max(map(len, groups.values()))
        table += [row | {"seeds": most} for row in mean_rows(bests, field)]
    return table


def measure_rows(trials: Trials, field: Field) -> Table:
    """Every measure but the objective. Lower wins, unless it is bounded from below only."""
    setup, table = trials.setup, Table()
    signs = {bound.measure: bound.sign for bound in reversed(setup.bounds)}
    for index, cases in trials.plan.items():
        results = [trials.results[rival, index] for rival in field.values()]
        measures = [[(r.has_value and r.measures) or {} for r in own] for own in results]
        names = dict.fromkeys(name for own in measures for run in own for name in run)
        units = np.array([case.unit for case in cases])
        for name in (name for name in names if setup.objective not in (None, name)):
            sign = signs.get(name, 1)
            values = np.array([[run.get(name) for run in own] for own in measures], float)
            for who, own, pwin in zip(field, values, paired_pwin(sign * values), strict=True):
                both = measured(values[0], own, units, False)
                if not len(both.base):
                    continue
                row: dict[str, Any] = {"subdomain": setup.subdomains[index].name, "heuristic": who}
                row |= {"measure": name, "maximize": sign < 0, "n": len(both.base)}
                row |= {"mean": float(both.new.mean()), "pwin": float(pwin)}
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


def _moments(results: Sequence[Result]) -> dict[str, Any]:
    values = np.array([r.value for r in results if r.has_value], float)
    return {
        "n": len(results),
        "mean": float(values.mean()) if len(values) else None,
        "sd": float(values.std(ddof=1)) if len(values) > 1 else None,
        **{s: sum(r.status == s for r in results) for s in ("censored", "unsolved", "failed")},
    }
