"""A few runs of the baseline, and what they say about the study to come."""

import math
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from teacher.engine.limits import DEFAULT_BUDGET, Limits, checked_limits, least_budget
from teacher.engine.opening import planned_job
from teacher.engine.setup import Settings, as_method, setup_of
from teacher.errors import InputError, brief, cause_of
from teacher.evaluation.job import Job, Task
from teacher.evaluation.stopwatch import leave_out_loading
from teacher.evaluation.workers import Workers
from teacher.external.problem import External
from teacher.formatting import counted
from teacher.outcome import Result
from teacher.problem import Problem, defines, noise_of
from teacher.search.several.features import measured_features
from teacher.storage.records import Setup
from teacher.unused_settings import unused_settings

_OTHER_SEEDS = 2
_QUICK_SECONDS = 1.0


@dataclass
class Trial:
    """The baseline's run in one subdomain."""

    subdomain: str
    role: str
    instances: int | None  # None if they are generated
    instance: str
    seed: int
    status: str
    value: float | None
    measures: dict[str, float | None] | None
    seconds: float
    effort: float | None
    detail: str | None  # a failure's cause; a program's command and the end of its output


@dataclass
class DryRun:
    baseline: dict[str, Any]
    command_line: str | None
    trials: list[Trial]
    budget: int
    workers: int
    seconds: float | None = None  # the solver's, in the whole study
    effort: float | None = None  # the budget, if it is in effort; `budget` is then an estimate
    repeats: bool | None = None  # whether the same seed gave the same result
    seed_matters: bool | None = None
    advice: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def learning(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.role != "test"]

    def plain(self) -> dict[str, Any]:
        return asdict(self)


def dry_run(
    problem: Problem,
    *,
    budget: int | None,
    effort: float | None = None,
    seed: int,
    jobs: int,
    **limits: Any,
) -> DryRun:
    settings = Settings(Limits(budget, None, effort), seed)
    job, baseline = planned_job(problem, settings), problem.space.default
    setup = setup_of(job, seed, validation=None)
    most = checked_limits(settings.limits, problem, as_method(settings.method), setup)
    budget = most.budget and most.budget * setup.best_of
    typed = problem.how_to_run(baseline)
    if isinstance(problem, External):
        problem.is_verbose = True
    is_watched = not isinstance(problem, External)
    tasks = [
        Task(number, baseline, number, cases.instance(-1), cases.seed(-1))
        for number, cases in enumerate(setup.cases)
    ]
    count = Workers(job, jobs, **limits).count
    if count == 1:
        leave_out_loading()  # or the first run's seconds would hold its compilation
    with Workers(job, min(count, 2), **limits) as workers:
        results = _warm_results(workers, tasks)
        trials = [_trial(setup, task, results[task.id]) for task in tasks]
        found = DryRun(baseline.plain(), typed, trials, budget or DEFAULT_BUDGET, count)
        _judge_trials(found)
        if not found.faults:
            _estimate(found, most._replace(budget=budget), least_budget(setup) * setup.best_of)
        if finished := [task for task in tasks if results[task.id].status == "finished"]:
            task = min(finished, key=lambda task: results[task.id].seconds)
            seeds = (task.seed ^ n for n in range(1 + _OTHER_SEEDS))
            again = workers.results(
                [task._replace(id=n, seed=seed, watch=is_watched) for n, seed in enumerate(seeds)]
            )
            _judge_seeds(found, noise_of(problem), results[task.id], *again)
            _judge_formulas(found, trials[task.id].subdomain, again)
    if defines(problem, "features") and not found.faults:
        found.advice += _try_features(job, setup, tasks)
    found.faults += unused_settings(problem)
    return found


def _warm_results(workers: Workers, tasks: list[Task]) -> list[Result]:
    """Quick runs are timed twice, since a first call can take a thousand times as long."""
    results = workers.results(tasks)
    if any(result.seconds > _QUICK_SECONDS or result.status == "failed" for result in results):
        return results
    return [
        first._replace(seconds=min(first.seconds, second.seconds))
        for first, second in zip(results, workers.results(tasks), strict=True)
    ]


def _trial(setup: Setup, task: Task, result: Result) -> Trial:
    name, role, *_ = record = setup.subdomains[task.subdomain]
    names = record.instances
    instance = names[task.instance] if names else f"instance {task.instance}"
    return Trial(
        name, role, len(names) if names else None, instance, task.seed, result.status,
        result.value, result.measures, result.seconds, result.effort, result.error,
    )  # fmt: skip


def _judge_trials(found: DryRun) -> None:
    failed: dict[str, list[str]] = {}
    for trial in found.trials:
        if trial.status == "failed":
            failed.setdefault(cause_of(str(trial.detail)), []).append(trial.subdomain)
    for cause, subdomains in failed.items():
        found.faults.append(f"the baseline failed in {brief(subdomains)}: {cause}")
    if not failed and all(trial.status != "finished" for trial in found.learning):
        found.advice.append(
            "The baseline finished no run, so there may be little to learn from: raise the limit "
            "on a run, or add easier instances."
        )


def _estimate(found: DryRun, limits: Limits, least: int) -> None:
    """The runs that the tightest limit allows, and their time, if all are like the baseline's."""
    seconds = fmean(trial.seconds for trial in found.learning) / found.workers
    effort = fmean(trial.effort or 0 for trial in found.learning)
    if limits.effort and not effort:
        found.advice.append("The baseline's runs cost no effort, so the budget gives no estimate.")
        return
    prices = zip(limits, (1, seconds, effort), strict=True)
    runs = [limit / price if limit else math.inf for limit, price in prices]
    found.budget, found.seconds = int(min(runs)), int(min(runs)) * seconds
    found.effort = limits.effort if runs[-1] == min(runs) else None
    if found.budget < least:
        found.advice.append(f"That is too few: a study needs {least} runs, so raise the limit.")


def _judge_seeds(found: DryRun, noise: str, first: Result, same: Result, *others: Result) -> None:
    found.repeats = _agree(first, same)
    if found.repeats or noise != "timed":
        found.seed_matters = not all(_agree(first, other) for other in others)
    if failed := [result for result in (same, *others) if result.status == "failed"]:
        found.faults.append(f"the baseline failed when it was run again:\n{failed[0].error}")
    elif noise == "timed":
        if first.value and same.value and not found.repeats:
            change = abs(same.value / first.value - 1)
            found.advice.append(f'One seed gave results {change:.1%} apart (noise is "timed").')
    elif not found.repeats:
        found.faults.append(
            f"one seed gave {first.value} and then {same.value}. Make the solver draw from the "
            'seed, or set noise = "timed"'
        )
    elif noise == "none" and found.seed_matters:
        found.faults.append('the seed changes the result, so noise must not be "none"')
    elif noise == "seeded" and not found.seed_matters:
        found.advice.append('If no heuristic depends on the seed, noise = "none" saves runs.')


def _judge_formulas(found: DryRun, subdomain: str, watched: list[Result]) -> None:
    inputs = [result.inputs for result in watched if result.inputs]
    for name in inputs[0] if inputs else ():
        if not any(decisions[name] for decisions in inputs):
            found.advice.append(
                f"solve never called heuristic[{name!r}] in {subdomain}; "
                "a formula that is not called cannot be learned."
            )


def _try_features(job: Job, setup: Setup, tasks: list[Task]) -> list[str]:
    """A failure is no fault, as only a portfolio asks for them."""
    try:
        entries = [measured_features(job, setup, task) for task in tasks]
    except InputError as error:
        return [f"A portfolio cannot be learned: {error}"]
    names = {name for entry in entries for name in entry["values"]}
    seconds = max(entry["seconds"] for entry in entries)
    about = f"{counted(len(names), 'feature')} for a portfolio, in up to {seconds:.2g} s."
    return [about] if names else []


def _agree(one: Result, other: Result) -> bool:
    return one.status == other.status and math.isclose(one.value or 0, other.value or 0)
