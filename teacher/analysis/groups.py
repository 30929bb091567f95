"""When one heuristic is not enough: groups of subdomains, and subdomains that are mixtures."""

import random
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from teacher.analysis.reopening import runner_for
from teacher.analysis.trials import Case, Plan, Runner, fresh_cases, numbered
from teacher.errors import whole
from teacher.formatting import lines
from teacher.problem import Problem
from teacher.results.display.text import group_notes
from teacher.results.splits import barred_sample, describe_split
from teacher.results.study import Study
from teacher.results.tables import Table
from teacher.stats.agreement import disagreeing
from teacher.stats.bounds import DOUBTFUL
from teacher.stats.comparison import LEVEL
from teacher.stats.grouping import Sample, confirmed, proposals

_LEAST_FIELD, _LEAST_CASES = 6, 3
_INSTANCES, _SEEDS = 6, 3  # in each subdomain, to see whether its instances agree


@dataclass(frozen=True)
class Groups:
    """`table` has a row for each group, with its own `heuristic` and that one's gain over the pick.

    It is empty, and `test` is None, unless the evidence for a split holds.
    """

    table: Table
    test: dict[str, Any] | None  # the split against the single pick, over all its subdomains
    mixed: list[str]  # subdomains that do not look i.i.d.
    runs: int  # new runs; 0 if only the study's own were used
    notes: list[str]  # the same in words

    def plain(self) -> dict[str, Any]:
        table = [group | {"heuristic": group["heuristic"].plain()} for group in self.table]
        return vars(self) | {"table": table}

    def to_pandas(self) -> Any:
        return self.table.to_pandas()

    def no_split(self) -> str:
        if self.runs:
            return f"{self.runs:,} new runs gave no evidence for splitting the subdomains."
        return "The stored runs give no evidence for a split; new runs of the problem may."

    def __str__(self) -> str:
        return lines(self.notes if self.test else [self.no_split(), *self.notes])


def find_groups(
    study: Study,
    problem: Problem | None = None,
    *,
    runs: int = 1000,
    seed: int = 0,
    n_jobs: int = -1,
    timeout: float | None = None,
    memory: float | None = None,
) -> Groups:
    """Split the subdomains into a few groups if their own picks beat the single one on fresh cases.

    Without the problem, this is what the study's own runs showed. With it, about `runs` new runs
    propose a split, test it, and look for subdomains whose instances disagree.
    """
    if problem is None:
        return _groups(study, study.summary.split, study.summary.mixed, 0)
    share = whole("runs", runs) // 3
    with runner_for(study, problem, n_jobs=n_jobs, timeout=timeout, memory=memory) as runner:
        field = _field(study)
        split = _split(study, runner, field, share, seed)
        mixed = _mixed(study, runner, _unlike_first(study, field)[:3], share)
        return _groups(study, split, list(dict.fromkeys(study.summary.mixed + mixed)), runner.runs)


def _field(study: Study) -> list[int]:
    """The pick, then the specialists in an order that owes nothing to the subdomains' order."""
    specialists = list(study.summary.specialists.values())
    random.Random(study.setup.seed).shuffle(specialists)
    return list(dict.fromkeys([study.summary.pick, *specialists, *study.summary.pool]))


def _split(
    study: Study, runner: Runner, field: list[int], runs: int, seed: int
) -> dict[str, Any] | None:
    homes = study.setup.picking
    if len(homes) < 2:
        return None
    field = field[: max(_LEAST_FIELD, runs // len(homes) // _LEAST_CASES)]
    each = max(1, runs // len(homes) // len(field))
    plan = {s: _further_cases(study, s, each) for s in homes}
    proposed = list(proposals(_samples(study, runner, field, plan, DOUBTFUL)))
    if not proposed:
        return None
    rows = sorted({0}.union(*proposed))
    field = [field[row] for row in rows]
    proposed = [[rows.index(row) for row in proposal] for proposal in proposed]
    each = max(1, runs // len(homes) // len(field))
    plan = {s: fresh_cases(study.setup, s, each, seed) for s in homes}
    fresh = _samples(study, runner, field, plan, LEVEL)
    names = [study.setup.subdomains[s].name for s in homes]
    return describe_split(confirmed(proposed, fresh), fresh, names, field)


def _samples(
    study: Study, runner: Runner, field: list[int], plan: Plan, level: float
) -> list[Sample]:
    rivals = [study.heuristic(candidate) for candidate in field]
    # Bounds are relative to the baseline, which gets its usual id by coming first.
    trials = runner.run([study.baseline] * bool(study.setup.bounds) + rivals, plan)
    return [barred_sample(trials, trials.block(home, rivals), level) for home in plan]


def _unlike_first(study: Study, field: list[int]) -> list[int]:
    """The pick, then those that differed most from it in the race: its near copies show nothing."""
    history = study.history
    blocks = history.step_blocks(study.summary.round, "generalize", field, study.setup.picking)
    costs = np.ma.masked_invalid(np.hstack(list(map(history.costs, blocks))))
    gaps = abs(costs[1:] - costs[0]) / (abs(costs[1:]) + abs(costs[0]))
    means = (gaps.sum(axis=1) / gaps.count(axis=1)).filled(0)
    return [field[0], *(field[1 + row] for row in np.argsort(-means, kind="stable"))]


def _mixed(study: Study, runner: Runner, field: list[int], runs: int) -> list[str]:
    """Several seeds on each of a few instances, in as many subdomains as the runs allow."""
    setup, plan = study.setup, {}
    homes = [s for s in setup.picking if setup.cases[s].size != 1]
    if not setup.is_seeded or len(field) < 2:
        return []
    homes = homes[: runs // (len(field) * _INSTANCES * 2)]
    for home in homes:
        cells = runs // len(homes) // len(field)
        count = min(2 * _INSTANCES, max(_INSTANCES, cells // _SEEDS))
        instances = list({case.unit: case for case in _further_cases(study, home, count)}.values())
        turns = zip(cycle(instances), _further_cases(study, home, cells))
        plan[home] = [instance._replace(seed=case.seed) for instance, case in turns]
    rivals = [study.heuristic(candidate) for candidate in field]
    samples = runner.run(rivals, plan).compared(rivals)
    return disagreeing({setup.subdomains[s].name: x for s, x in zip(plan, samples, strict=True)})


def _further_cases(study: Study, subdomain: int, count: int) -> list[Case]:
    """More cases of the kind that learning used."""
    cases, used = study.setup.cases[subdomain], study.progress.learning_cases_used[subdomain]
    return numbered(cases, cases.learning(used, count))


def _groups(study: Study, split: dict[str, Any] | None, mixed: list[str], runs: int) -> Groups:
    test = dict(split or {})
    table = Table(
        {"name": study.name(g["candidate"]), **g, "heuristic": study.heuristic(g["candidate"])}
        for g in test.pop("groups", ())
    )
    return Groups(table, test or None, mixed, runs, list(group_notes(study, split, mixed)))
