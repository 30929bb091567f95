"""Tables from a study's own runs. None of them needs the problem."""

import json
from collections import defaultdict
from typing import Any

import numpy as np

from teacher.analysis.duels import duel
from teacher.results.study import Study
from teacher.results.tables import Table
from teacher.stats.comparison import (
    Sample,
    gain_figures,
    has_enough_pairs,
    scaled_gain,
    symmetric_ratio,
)
from teacher.stats.costs import CENSORED
from teacher.storage.records import BASELINE

_MOST_LOST = 0.5  # of the pick's gain: a test that cannot rule out more has shown nothing


def wins_and_ties(study: Study, *, by_subdomain: bool = False) -> Table:
    """The pick against the baseline and each named heuristic, on the validation cases."""
    rivals = {"baseline": BASELINE, **study.summary.named}
    samples = _samples(study, "validate", [study.summary.pick, *rivals.values()])
    table = Table()
    for row, rival in enumerate(rivals, start=1):
        met = {n: pairs for n, s in samples.items() if len((pairs := s.pairs(row, 0)).base)}
        if by_subdomain:
            table += [{"rival": rival, "subdomain": n, **duel([p])} for n, p in met.items()]
        elif met:
            table.append({"rival": rival, **duel(list(met.values()))})
    return table


def sizes(study: Study) -> Table:
    """The pool by the size of its formulas, with gains over the baseline in the race.

    `as_good` says that a paired test cannot part it from the pick, and that the interval rules out
    its losing half of the pick's gain. `loss_at_most` is that interval's end. One that broke a
    bound in the race is never as good.
    """
    pool, table = study.summary.pool, Table()
    if not pool:
        return table
    samples = _samples(study, "generalize", pool).values()
    baseline, pick = pool.index(BASELINE), pool.index(study.summary.pick)
    margin = _MOST_LOST * scaled_gain([s.pairs(baseline, pick) for s in samples]).mean
    for row, (name, heuristic) in enumerate(study.pool.items()):
        pairs = [s.pairs(row, pick) for s in samples]
        loss = duel(pairs)
        is_level = has_enough_pairs(pairs) and loss["verdict"] != "better" and loss["high"] < margin
        is_level = is_level and pool[row] not in study.summary.breaking
        table.append(
            {"heuristic": name, "size": heuristic.nodes}
            | gain_figures([s.pairs(baseline, row) for s in samples])
            | {"loss_at_most": loss["high"], "as_good": row == pick or is_level}
            | {"pick_against_it": loss}
        )
    return Table(sorted(table, key=lambda row: (row["size"], row["heuristic"] != "pick")))


def shortest_as_good(table: Table) -> dict[str, Any] | None:
    """Of the rows of `sizes`, one that is shorter than the pick and as good."""
    first = next((row for row in table if row["as_good"]), None)
    return first if first and first["heuristic"] not in ("pick", "baseline") else None


def measure_changes(study: Study) -> Table:
    """For each subdomain and measure, the validation means, and their change by Eq. 5."""
    pick = study.summary.pick
    validated = study.database.runs(
        "subdomain", "seed", "candidate", "measures",
        candidate=[BASELINE, pick], status=["finished", "censored"], case_number=range(-(2**62), 0),
    )  # fmt: skip
    cases: dict[tuple[int, str], dict[int, dict[int, float]]] = defaultdict(dict)
    for home, case, who, text in validated:
        for measure, value in json.loads(text or "{}").items():
            if value is not None:
                cases[home, measure].setdefault(case, {})[who] = value
    table = Table()
    for (home, measure), values in sorted(cases.items(), key=lambda item: item[0][0]):
        if both := [(v[BASELINE], v[pick]) for v in values.values() if {BASELINE, pick} <= {*v}]:
            base, new = np.mean(both, axis=0).tolist()
            subdomain, change = study.setup.subdomains[home], float(symmetric_ratio(new, base))
            table.append(
                {"subdomain": subdomain.name, "role": subdomain.role, "measure": measure}
                | {"baseline_mean": base, "pick_mean": new}
                | {"change": change if np.isfinite(change) else None}
            )
    return table


def instance_means(study: Study) -> Table:
    """For each validated instance, the two means. One is None if no run of it gave a result."""
    history, table, sign = study.history, Table(), -1 if study.setup.maximize else 1
    for block in history.validated([BASELINE, study.summary.pick]):
        home = study.setup.subdomains[block.subdomain]
        instances = np.array(list(map(study.setup.cases[block.subdomain].instance, block.cases)))
        costs, severity = history.table(block)
        values = np.ma.masked_array(sign * costs, severity > CENSORED)
        for instance in dict.fromkeys(instances.tolist()):
            base, new = values[:, instances == instance].mean(axis=1).tolist()
            name = home.instances[instance] if home.instances else instance
            row = {"subdomain": home.name, "role": home.role, "instance": name}
            table.append(row | {"baseline_mean": base, "pick_mean": new})
    return table


def sampled_inputs(study: Study, gene: str) -> np.ndarray:
    """What the solver gave a formula during runs of the baseline: a column for each variable.

    There is nothing for a formula with matrices, whose options cannot be scored one by one.
    """
    formula = study.setup.space.formulas[gene]
    rows = [row for run in study.database.samples() for rows in run.get(gene, ()) for row in rows]
    return np.array([] if formula.matrices else rows, float).reshape(-1, len(formula.inputs))


def _samples(study: Study, step: str, candidates: list[int]) -> dict[str, Sample]:
    subdomains, history = study.setup.subdomains, study.history
    in_round = None if step == "validate" else study.summary.round  # validation adds up
    blocks = history.step_blocks(in_round, step, candidates, range(len(subdomains)))
    return {subdomains[block.subdomain].name: history.sample(block) for block in blocks}
