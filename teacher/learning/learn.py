"""The main job."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from teacher.evaluation.workers import Workers
from teacher.learning.engine import Engine
from teacher.learning.method import Method
from teacher.learning.recheck import check_solver
from teacher.outcome import Result
from teacher.problem import Problem
from teacher.space import Heuristic
from teacher.study import Study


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
        The most calls of `solve`, and a wall-clock limit. With neither, the problem's own budget.
    n_jobs
        Workers; -1 for all cores. With 1 and no limit on a run, `solve` runs in this process.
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
        Called with an `Update` after every run.
    """
    settings = {"seed": seed, "validation": validation, "start": start, "width": width}
    engine = Engine(problem, budget=budget, seconds=seconds, path=path, method=method, **settings)

    def record(task_id: int, result: Result) -> None:
        engine.record(task_id, result)
        if progress:
            search = engine.search
            leader = search.heuristic(search.round.pick)
            progress(Update(search.round.step, search.history.runs, engine.budget, leader))

    with (
        engine,
        _kept_if_interrupted(engine),
        Workers(engine.job, n_jobs, timeout, memory) as workers,
    ):
        check_solver(engine, workers)
        while tasks := engine.tasks():
            allowance = engine.allowance
            workers.run(tasks, record, allowance.seconds, allowance.grace)
            engine.abandon(in_flight=workers.count)
        return engine.study


@contextlib.contextmanager
def _kept_if_interrupted(engine: Engine) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        folder = engine.writer.folder
        way_on = "run the same again"
        if folder is None:
            folder = Path(tempfile.mkdtemp(prefix="teacher-interrupted-"))
            engine.study.save(folder)
            way_on += f" with path={str(folder)!r}"
        interrupt.args = (f"The study so far is saved in {folder}. To go on, {way_on}.",)
        raise
