"""Given heuristics on one fixed set of cases: the table for a paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from teacher.analysis.duels import duel
from teacher.analysis.tallies import best_rows, measure_rows, moments, tally
from teacher.analysis.trials import Case, Plan, Trials, numbered, trials_on
from teacher.errors import InputError, brief, unknown, whole
from teacher.evaluation.cases import Cases, plan_cases, restart_seeds
from teacher.evaluation.instances import instance_digests, instance_names
from teacher.evaluation.job import Job, job_of
from teacher.problem import Problem, Subdomain, named_heuristics
from teacher.results.study import Choice, Study, load
from teacher.results.tables import Grid, Table
from teacher.space import Heuristic
from teacher.stats.bounds import bound_rows, bounded_verdict
from teacher.stats.choice import mean_pwin, pwin_table
from teacher.stats.comparison import LEVEL
from teacher.stats.grouping import Sample


@dataclass(frozen=True)
class Evaluation:
    """Tests, gains, wins and ties are against the first heuristic; bounds, against the baseline."""

    table: Table  # a row for each subdomain and heuristic
    overall: Table  # a row for each heuristic; its p-value is adjusted by Holm's method
    runs: Table  # a row for each run, with the columns that `compare` reads
    notes: list[str]
    maximize: bool
    best: Table  # like `table`, of the best among the `seeds` runs of each case or instance
    measures: Table  # a row for each subdomain, other measure and heuristic
    bounds: Table  # a row for each heuristic and bound, with a row for each subdomain in it
    tally: Table  # subdomains won, tied and lost: by mean, by best, and by each measure's mean

    @property
    def pwin(self) -> Grid:
        grid = Grid()
        for row in self.table:
            grid.setdefault(row["subdomain"], {})[row["heuristic"]] = row["pwin"]
        return grid

    def to_pandas(self) -> Any:
        return self.table.to_pandas()

    def latex(self) -> str:
        """A `tabular` that needs no package."""
        from teacher.report.results import evaluation_latex

        return evaluation_latex(self)

    def __str__(self) -> str:
        from teacher.report.results import describe_evaluation

        return describe_evaluation(self)


def evaluate(
    problem: Problem,
    heuristics: Mapping[str, Any],
    *,
    cases: int,
    seed: int = 0,
    unseen: bool = False,
    best_of: int | None = None,
    n_jobs: int = -1,
    timeout: float | None = None,
    memory: float | None = None,
) -> Evaluation:
    """Run every heuristic on the same cases of every subdomain.

    Parameters
    ----------
    heuristics
        By name: changes to the defaults (`{}` is the baseline), the name of one of the problem's
        heuristics, or a study or its folder, which stands for its pick. The first is the reference.
    cases
        How many in each subdomain. Generated instances and all seeds are new to every study.
    unseen
        Leave out the listed instances on which a given study learned. Without it the cases do not
        depend on the heuristics, and `notes` names the studies that have seen some of them.
    best_of
        The seeds that each case is run with; by default the problem's.
    """
    job = job_of(problem)
    count, seed = whole("cases", cases), whole("seed", seed, least=0)
    seeds = whole("best_of", problem.best_of if best_of is None else best_of)
    seeds = 1 if problem.noise == "none" else seeds
    if not isinstance(heuristics, Mapping) or not heuristics:
        raise InputError('give the heuristics by name: {"baseline": {}, "learned": study}')
    entries = {str(name): _resolve(problem, name, entry) for name, entry in heuristics.items()}
    field = {name: heuristic for name, (heuristic, _) in entries.items()}
    learned = {name: _learned_digests(study) for name, (_, study) in entries.items() if study}
    plan, notes = _plan(job, learned, count, seed, seeds, unseen)
    with trials_on(job, n_jobs=n_jobs, timeout=timeout, memory=memory) as trials:
        samples = trials.samples(list(field.values()), plan)
        bounds = Table(
            {"heuristic": name, **row}
            for name, heuristic in field.items()
            for row in bound_rows(trials.measurements(problem.space.default, heuristic, plan))
        )
    pwins = pwin_table([sample.costs for sample in samples])
    table, runs = _tables(trials, field, plan, samples, pwins)
    best, measures = best_rows(trials, field, plan, seeds), measure_rows(trials, field, plan)
    overall, counts = _overall(list(field), samples, pwins), tally(table, best, measures)
    for rival in overall[1:]:
        its_bounds = (bound for bound in bounds if bound["heuristic"] == rival["heuristic"])
        rival["verdict"] = bounded_verdict(rival["verdict"], its_bounds)
    return Evaluation(table, overall, runs, notes, problem.maximize, best, measures, bounds, counts)


def _plan(
    job: Job, learned: dict[str, set[str]], count: int, seed: int, seeds: int, unseen: bool
) -> tuple[Plan, list[str]]:
    """Each subdomain's cases, and notes on them. `learned` has each study's instances' digests."""
    subdomains, plan, notes = job.subdomains, {}, []
    seen_in: dict[str, list[str]] = {}
    # No study has a negative seed, so none has met these cases.
    for index, own in enumerate(plan_cases(subdomains, -1 - seed, 0, job.problem.noise)):
        name, digests = subdomains[index].name, instance_digests(subdomains[index]) or []
        seen = {i for i, d in enumerate(digests) if any(d in known for known in learned.values())}
        if chosen := _cases(own, count, seen if unseen else set()):
            plan[index] = _with_seeds(chosen, seeds, own)
        if unseen and seen:
            notes.append(f"{name}: {len(seen)} of {len(digests)} instances left out as learned on.")
        for who, known in learned.items():
            if used := sum(digests[case.instance] in known for case in chosen if digests):
                seen_in.setdefault(who, []).append(f"{name} ({used} of {len(chosen)} cases)")
    if not plan:
        raise InputError("the studies have learned on every instance, so none is unseen")
    notes += [f"{who} learned on instances used here: {brief(at)}." for who, at in seen_in.items()]
    notes += ["That flatters a study; unseen=True leaves such instances out."] * bool(seen_in)
    if short := [subdomains[s].name for s, chosen in plan.items() if len(chosen) < count]:
        notes.append(f"Fewer than {count} cases, as seeds change nothing: {brief(short)}.")
    return plan, notes


def _tables(
    trials: Trials,
    field: dict[str, Heuristic],
    plan: Plan,
    samples: list[Sample],
    pwins: np.ndarray,
) -> tuple[Table, Table]:
    """One with a row for each subdomain and heuristic, and one with a row for each run."""
    subdomains, table, runs = trials.subdomains, Table(), Table()
    for column, (index, sample) in enumerate(zip(plan, samples, strict=True)):
        for row, (name, heuristic) in enumerate(field.items()):
            place = {"subdomain": subdomains[index].name, "heuristic": name}
            made = list(_runs(trials, heuristic, subdomains[index], index, plan[index]))
            runs += [place | run for run in made]
            figures = moments(trials.results(heuristic, index, plan[index]))
            figures["pwin"] = float(pwins[row, column])
            table.append(place | figures | duel([sample.pairs(0, row)]))
    return table, runs


def _resolve(problem: Problem, name: str, entry: Any) -> tuple[Heuristic, Study | None]:
    """The heuristic, and the study that it came from if that is known."""
    named = {"baseline": problem.space.default, **named_heuristics(problem)}
    if isinstance(entry, str) and entry in named:
        return named[entry], None
    if isinstance(entry, str | PathLike):
        try:
            entry = load(entry)
        except InputError as error:
            raise InputError(f"{error} ({unknown('named heuristic', entry, named)})") from None
    study = entry.study if isinstance(entry, Choice) else entry
    try:
        if isinstance(study, Study):
            return problem.space.heuristic(entry.pick), study
        return problem.space.heuristic(entry), None
    except InputError as error:
        raise InputError(f"the heuristic {name!r}: {error}") from None


def _learned_digests(study: Study) -> set[str]:
    return study.learned_digests()


def _cases(cases: Cases, count: int, left_out: set[int]) -> list[Case]:
    """Cases go round a list, so they stay balanced when instances are left out."""
    kept = (cases.size or 1) - len(left_out)
    rounds = -(-count // kept) if kept else 0
    found = numbered(cases, cases.learning(0, rounds * (cases.size or 1)))
    return [case for case in found if case.instance not in left_out][:count]


def _with_seeds(chosen: list[Case], count: int, cases: Cases) -> list[Case]:
    """A case for each seed. They are one observation, unless there is no other instance."""
    return [
        Case(case.instance, seed, seed if cases.size == 1 and count > 1 else case.unit)
        for case in chosen
        for seed in restart_seeds(case.seed, count)
    ]


def _runs(
    trials: Trials, heuristic: Heuristic, subdomain: Subdomain, index: int, cases: Sequence[Case]
) -> Iterator[dict[str, Any]]:
    names, results = instance_names(subdomain), trials.results(heuristic, index, cases)
    for number, (case, result) in enumerate(zip(cases, results, strict=True)):
        instance = names[case.instance] if names else case.instance
        row: dict[str, Any] = {"case": number, "instance": instance, "seed": case.seed}
        row |= {"status": result.status, "value": result.value, "seconds": result.seconds}
        row |= {"error": result.error}
        yield row | {f"measure.{name}": value for name, value in (result.measures or {}).items()}


def _overall(names: list[str], samples: list[Sample], pwins: np.ndarray) -> Table:
    means = mean_pwin(pwins, [sample.weight for sample in samples]).tolist()
    table = Table(
        {"heuristic": name, "pwin": means[row], **duel([s.pairs(0, row) for s in samples])}
        for row, name in enumerate(names)
    )
    adjusted = 0.0
    for rank, row in enumerate(sorted(table[1:], key=lambda row: row["p_value"]), start=1):
        row["p_value"] = adjusted = min(1.0, max(adjusted, row["p_value"] * (len(table) - rank)))
        if adjusted >= LEVEL:
            row["verdict"] = "inconclusive"
    return table
