"""The main job: a loop that makes the runs that the engine asks for."""

import time
from collections.abc import Callable
from os import PathLike
from typing import Any, NamedTuple

from teacher.engine.allowance import Patience, round_seconds
from teacher.engine.engine import Engine
from teacher.engine.interrupts import kept_if_stopped
from teacher.engine.limits import Limits
from teacher.engine.opening import planned_job
from teacher.engine.resuming import check_solver
from teacher.engine.schedule import Durations
from teacher.engine.setup import Settings
from teacher.evaluation.workers import Workers
from teacher.problem import Problem
from teacher.results.study import Study
from teacher.search.method import Method
from teacher.space import Heuristic


class Update(NamedTuple):
    """How far a study has come."""

    step: str  # "survey", "evolve", "verify", "generalize", "validate" or "done"
    runs: int  # the calls of `solve` that have ended, in the whole study
    budget: int | None  # None if only seconds or effort limit it
    leader: Heuristic  # the pick so far


def learn(
    problem: Problem,
    *,
    budget: int | None = None,
    seconds: float | None = None,
    effort: float | None = None,
    seed: int = 0,
    n_jobs: int = -1,
    path: str | PathLike[str] | None = None,
    timeout: float | None = None,
    validation: float | None = None,
    method: str | Method = "guided",
    start: Any = (),
    memory: float | None = None,
    width: int | None = None,
    note: str | None = None,
    portfolio: int = 1,
    progress: Callable[[Update], None] | None = None,
) -> Study:
    """Learn one heuristic for the problem, and test it on cases that took no part in that.

    Parameters
    ----------
    budget, seconds, effort
        The most calls of `solve`, a wall-clock limit, and the most that all runs may spend in the
        objective's units, without penalties. With none of them, the problem's own.
    seed
        With a repeatable solver, the same seed gives the same study.
    n_jobs
        Workers; -1 for all cores, up to the problem's `parallel_runs`. With 1 and no limit on a
        run, `solve` runs in this process.
    path
        A folder for the study. The same call resumes it, and a larger limit extends it.
    timeout, memory
        Limits on one run, in seconds and megabytes. A run that passes one has failed.
    validation
        The most that the final test may take, as a share of the budget. By default, what it seems
        to need, up to 0.35. With 0 nothing is held back or tested.
    method
        `"guided"`, `"paper"`, or a `Guided(...)` or `Paper(...)` with settings of your own.
    start
        Heuristics to begin with (as changes to the defaults, or by name), or an earlier study.
    width
        The workers to plan for. By default those that there are; up to 8 give the same study.
    note
        Text that is stored with the study, and shown in its report.
    portfolio
        Above 1, also learn up to so many heuristics that complement each other, and a rule that
        chooses among them by `problem.features` or else by subdomain. See `Study.choose`.
    progress
        Called with an `Update` after every run.

    Raises
    ------
    InputError
        For a bad argument or problem, or one that differs from the study in `path`.
    SolverError
        If the solver cannot be run at all.
    StorageError
        If the study cannot be written. What was written before is intact.
    """
    since, limits = time.monotonic(), Limits(budget, seconds, effort)
    settings = Settings(limits, seed, path, validation, method, start, width, note, portfolio)
    job = planned_job(problem, settings)
    # Workers first: they start up while the study is prepared, and refuse bad limits before it is.
    with (
        Workers(job, n_jobs, timeout, memory) as workers,
        Engine(job, settings, workers.count, since) as engine,
        kept_if_stopped(engine),
    ):
        check_solver(engine, workers)
        try:
            _run(engine, workers, progress)
        except KeyboardInterrupt:
            _keep_ended_runs(engine, workers)
            raise
        return engine.study


def _run(engine: Engine, workers: Workers, progress: Callable[[Update], None] | None) -> None:
    patience, durations, ledger = Patience(), Durations(), engine.ledger
    workers.patience, answered = patience, ledger.history.calls + ledger.answered
    while True:
        engine.workers = workers.count
        for tasks in engine.tasks():
            patience.seconds = round_seconds(ledger.progress.round)
            is_free = engine.workers > 1 and not ledger.progress.round.effort
            workers.submit(durations.longest_first(tasks, 4 * engine.workers) if is_free else tasks)
        if engine.is_done:
            return
        is_late = time.monotonic() >= engine.deadline
        if is_late:
            ledger.abandon(workers.withdraw(), are_running_lost=False)
        for number, result in workers.collect(engine.last_end if is_late else engine.deadline):
            if task := ledger.issued.get(number):  # or else its round is over
                patience.note(task.subdomain, result)
                durations.note(task.subdomain, result.seconds)
                engine.record(number, result)
                if progress:
                    progress(_update(engine, answered := answered + 1))


def _keep_ended_runs(engine: Engine, workers: Workers) -> None:
    """Those that ended while the engine was thinking."""
    for number, result in workers.collect(until=0):
        if engine.ledger.is_awaited(number):
            engine.record(number, result)


def _update(engine: Engine, runs: int) -> Update:
    history, progress = engine.ledger.history, engine.ledger.progress
    budget = engine.limits.budget and engine.limits.budget * history.setup.best_of
    leader = history.candidates[progress.state.pick].heuristic
    return Update(progress.round.step, runs, budget, leader)
