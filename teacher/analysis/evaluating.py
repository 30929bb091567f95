"""Given heuristics on one fixed set of cases: the table for a paper."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from os import PathLike
from typing import Any

from teacher.analysis.duels import duel, guarded
from teacher.analysis.evaluation import Evaluation
from teacher.analysis.tallies import Field, best_rows, mean_rows, measure_rows, samples_of, tally
from teacher.analysis.trials import Case, Plan, Runner, Trials, numbered
from teacher.engine.setup import setup_of
from teacher.errors import InputError, brief, errors_at, whole
from teacher.evaluation.cases import Cases, key_of, restart_seeds
from teacher.evaluation.job import Job, job_of
from teacher.evaluation.workers import Workers
from teacher.problem import Problem, known_heuristics
from teacher.results.findings import Findings
from teacher.results.front import FrontPick
from teacher.results.gains import Scale
from teacher.results.repicking import Choice
from teacher.results.study import load_named
from teacher.results.tables import Table
from teacher.space import Heuristic
from teacher.stats.bounds import bound_rows, bounded_verdict
from teacher.stats.choice import mean_pwin, pwin_table
from teacher.stats.comparison import LEVEL
from teacher.storage.records import Setup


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
    learned = {name: study.learned_digests() for name, (_, study) in entries.items() if study}
    setup, baseline = _setup(job, seed), problem.space.default
    plan, notes = _plan(setup, learned, count, seeds, unseen)
    with_rules = (name for name, (_, study) in entries.items() if study and study.uses_rule)
    notes += [f"{name} is run as one heuristic, not as its portfolio." for name in with_rules]
    with Workers(job, n_jobs, timeout, memory) as workers:
        rivals = [*field.values(), *[baseline] * bool(setup.bounds)]
        trials = Runner(setup, workers).run(rivals, plan)
    bounds = Table(
        {"heuristic": name, **row}
        for name, heuristic in field.items()
        if setup.bounds
        for row in bound_rows(trials.evidence(baseline, heuristic).bounds)
    )
    table, overall = mean_rows(trials, field), _overall(trials, field, bounds)
    best, measures = best_rows(trials, field, seeds), measure_rows(trials, field)
    runs, counts = Table(_runs(trials, field)), tally(table, best, measures)
    return Evaluation(table, overall, runs, notes, Scale.of(setup), best, measures, bounds, counts)


def _setup(job: Job, seed: int) -> Setup:
    """Roles play no part here, and each of a case's seeds is a run of its own."""
    setup = setup_of(Job(job.problem, [replace(s, role="learn") for s in job.subdomains]))
    # No study has a negative seed, so none has met the cases of these keys.
    records = [s._replace(key=key_of(-1 - seed, s.name)) for s in setup.subdomains]
    return replace(setup, subdomains=records, seed=seed, best_of=1)


def _plan(
    setup: Setup, learned: dict[str, set[str]], count: int, seeds: int, unseen: bool
) -> tuple[Plan, list[str]]:
    """Each subdomain's cases, and notes on them. `learned` has each study's instances' digests."""
    subdomains, plan, notes = setup.subdomains, {}, []
    seen_in: dict[str, list[str]] = {}
    for index, own in enumerate(setup.cases):
        name, digests = subdomains[index].name, subdomains[index].digests or []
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


def _resolve(problem: Problem, name: str, entry: Any) -> tuple[Heuristic, Findings | None]:
    """The heuristic, and the study that it came from if that is known."""
    named = known_heuristics(problem)
    if isinstance(entry, str) and entry in named:
        return named[entry], None
    if isinstance(entry, str | PathLike):
        entry = load_named(problem, entry)
    study = entry.study if isinstance(entry, Choice | FrontPick) else entry
    with errors_at(f"the heuristic {name!r}"):
        if isinstance(study, Findings):
            return problem.space.heuristic(entry.pick), study
        return problem.space.heuristic(entry), None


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


def _runs(trials: Trials, field: Field) -> Iterator[dict[str, Any]]:
    for (index, cases), name in product(trials.plan.items(), field):
        subdomain, results = trials.setup.subdomains[index], trials.results[field[name], index]
        for number, (case, result) in enumerate(zip(cases, results, strict=True)):
            instance = subdomain.instances[case.instance] if subdomain.instances else case.instance
            row: dict[str, Any] = {"subdomain": subdomain.name, "heuristic": name, "case": number}
            row |= {"instance": instance, "seed": case.seed, "status": result.status}
            row |= {"value": result.value, "seconds": result.seconds, "error": result.error}
            yield row | {f"measure.{key}": value for key, value in (result.measures or {}).items()}


def _overall(trials: Trials, field: Field, bounds: Table) -> Table:
    samples, first = samples_of(trials, field), next(iter(field.values()))
    means = mean_pwin(pwin_table([s.costs for s in samples]), [s.weight for s in samples]).tolist()
    table = Table(
        {"heuristic": name, "pwin": means[row], **duel([s.pairs(0, row) for s in samples])}
        for row, name in enumerate(field)
    )
    adjusted = 0.0
    for rank, row in enumerate(sorted(table[1:], key=lambda row: row["p_value"]), start=1):
        row["p_value"] = adjusted = min(1.0, max(adjusted, row["p_value"] * (len(table) - rank)))
        tested = row["verdict"] if adjusted < LEVEL else "inconclusive"
        name = row["heuristic"]
        row |= guarded(tested, trials.evidence(first, field[name]), trials.setup.min_gain)
        own_bounds = (bound for bound in bounds if bound["heuristic"] == name)
        row["verdict"] = bounded_verdict(row["verdict"], own_bounds)
    return table
