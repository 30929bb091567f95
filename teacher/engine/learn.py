"""The main job: a loop that makes the runs that the engine asks for."""

import time
from collections.abc import Callable
from os import PathLike
from typing import Any, NamedTuple

from teacher.engine.allowance import Patience
from teacher.engine.engine import Engine
from teacher.engine.interrupts import kept_if_stopped
from teacher.engine.resuming import check_solver
from teacher.evaluation.job import job_of
from teacher.evaluation.workers import Workers
from teacher.outcome import Result
from teacher.problem import Problem
from teacher.results.study import Study
from teacher.search.method import Method
from teacher.space import Heuristic


class Update(NamedTuple):
    """How far a study has come."""

    step: str
    runs: int
    budget: int | None
    leader: Heuristic


def learn(
    problem: Problem,
    *,
    budget: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    n_jobs: int = -1,
    path: str | PathLike[str] | None = None,
    timeout: float | None = None,
    validation: float = 0.1,
    method: str | Method = "guided",
    start: Any = (),
    memory: float | None = None,
    width: int = 1,
    progress: Callable[[Update], None] | None = None,
) -> Study:
    """Learn one heuristic for the problem, and test it on cases that took no part in that.

    Parameters
    ----------
    budget, seconds
        The most calls of `solve`, and a wall-clock limit. With neither, the problem's own.
    n_jobs
        Workers; -1 for all cores, up to the problem's `parallel_runs`. With 1 and no limit on a
        run, `solve` runs in this process.
    path
        A folder for the study. The same call resumes it, and a larger limit extends it.
    timeout, memory
        Limits on one run, in seconds and megabytes. A run that passes one has failed.
    validation
        The share of the runs for the final test. With 0 nothing is held back or tested.
    method
        `"guided"`, `"paper"`, or a `Paper(...)` with sizes of your own.
    start
        Heuristics to begin with (as changes to the defaults, or by name), or an earlier study.
    width
        The fewest runs in a batch, to keep a cluster busy.
    progress
        Called with an `Update` after every run, one call at a time, but from any thread.
    """
    since, job = time.monotonic(), job_of(problem)
    # Workers first: they start up while the study is prepared, and refuse bad limits before it is.
    with (
        Workers(job, n_jobs, timeout, memory) as workers,
        Engine(
            job, budget=budget, seconds=seconds, seed=seed, path=path, validation=validation,
            method=method, start=start, width=width, since=since,
        ) as engine,
        kept_if_stopped(engine),
    ):  # fmt: skip
        check_solver(engine, workers)
        patience = Patience(engine.search)

        def record(task_id: int, result: Result) -> None:
            patience.note(engine.ledger.pending[task_id].subdomain, result)
            engine.record(task_id, result)
            if progress:
                progress(_update(engine))

        while tasks := engine.tasks():
            allowance = engine.allowance
            timeouts = patience if engine.search.round.seconds else None
            workers.run(tasks, record, allowance.seconds, allowance.grace, timeouts)
            if engine.ledger.pending:  # the step ran out of time
                engine.ledger.abandon(in_flight=workers.count)
        return engine.study


def _update(engine: Engine) -> Update:
    search = engine.search
    budget = engine.limits.budget and engine.limits.budget * search.setup.best_of
    return Update(
        search.round.step, search.history.calls, budget, search.heuristic(search.round.pick)
    )
