"""Ask and tell, for users who make the runs on a job queue of their own."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from os import PathLike
from typing import Any, Self

from teacher.effort import CLOCKS
from teacher.engine.engine import Engine
from teacher.engine.limits import Limits
from teacher.engine.opening import planned_job
from teacher.engine.setup import Settings
from teacher.errors import InputError, is_finite, whole
from teacher.evaluation.job import (
    Job,
    Task,
    describe,
    random_state_kept,
    sampled_inputs,
    watched,
)
from teacher.outcome import Result, failure
from teacher.problem import Problem, Subdomain, first_objective
from teacher.results.study import Study
from teacher.search.method import Method
from teacher.space import Heuristic


@dataclass
class Request:
    """A run to be made: `problem.solve(request.heuristic, request.instance, request.seed)`."""

    id: int  # the same in any process that takes the study up
    heuristic: Heuristic
    subdomain: str  # its name
    seed: int
    cap: float  # for a `solve` that takes it; infinite if there is no cutoff
    _job: Job = field(repr=False, compare=False)
    _task: Task = field(repr=False, compare=False)

    @cached_property
    def instance(self) -> Any:
        """This run's own copy, made when it is first asked for."""
        with random_state_kept():
            return self._job.instance(self._task)

    def run(self, problem: Problem) -> Result:
        """Make the run, in any process, and return an answer for `tell`.

        It holds the seconds, any exception, and samples of the formulas' inputs. Those guide the
        search, and a plain call of `solve` in another process cannot bring them back.
        """
        job = Job(problem, [Subdomain(self.subdomain, [self.instance])])
        return job.run(self._task._replace(subdomain=0, instance=0))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "instance": self.instance, "_job": None}


class Learner:
    """The engine of `learn`, opened up: runs out, outcomes in, in any order.

    The arguments are those of `learn`. With a path, every answer outlives the process; a new
    Learner hands out only the runs that were never answered, under the same ids.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        budget: int | None = None,
        seconds: float | None = None,
        effort: float | None = None,
        seed: int = 0,
        path: str | PathLike[str] | None = None,
        validation: float | None = None,
        method: str | Method = "guided",
        start: Any = (),
        width: int | None = None,
        note: str | None = None,
        portfolio: int = 1,
    ) -> None:
        since, limits = time.monotonic(), Limits(budget, seconds, effort)
        settings = Settings(limits, seed, path, validation, method, start, width, note, portfolio)
        job = planned_job(problem, settings)
        self._engine = Engine(job, settings, None, since)
        self._unasked: dict[int, Task] = {}
        self._asked: dict[int, Request] = {}

    def ask(self, count: int | None = None) -> list[Request]:
        """Up to `count` runs, or all that are ready. None if answers must come first."""
        wanted = None if count is None else whole("count", count)
        self._check_open()
        self._catch_up()
        return [self._request(self._unasked.pop(n)) for n in list(islice(self._unasked, wanted))]

    def tell(self, request: Request | int, outcome: Any, *, seconds: float = 0.0) -> None:
        """Answer a request, or its id, with what `solve` returned or what it raised."""
        self._check_open()
        if not is_finite(seconds) or seconds < 0:
            raise InputError(f"seconds must be a number of at least 0, not {seconds!r}")
        number = whole("id", request.id if isinstance(request, Request) else request, least=0)
        engine, ledger = self._engine, self._engine.ledger
        if not ledger.is_awaited(number):
            if engine.writer.database.runs("id", id=number) or number >= ledger.next_run:
                raise InputError(f"run {number} is not awaited: it was answered, or never asked")
            if not ledger.progress.round.seconds:
                raise InputError(f"run {number} was given up when the study's format was upgraded")
            return  # its step ran out of time
        cap = ledger.issued.get(number, ledger.unseen[number].task).cap
        result = self._result(outcome, float(seconds), cap)
        asked = self._asked.pop(number, None)
        if asked and asked._task.watch and not result.inputs:
            result = result._replace(inputs=sampled_inputs(asked.heuristic))
        self._unasked.pop(number, None)  # an earlier process may have handed it out
        engine.record(number, result)
        engine.writer.flush()

    @property
    def done(self) -> bool:
        """Whether the study has ended, so that there is no more to ask for."""
        self._catch_up()
        return self._engine.is_done

    @property
    def study(self) -> Study:
        """The study as it stands; whole once `done`."""
        self._catch_up()  # the last answer may be all that the result was waiting for
        return self._engine.study

    def close(self) -> None:
        """Save, and free the folder. Leaving a `with` block does the same."""
        self._engine.writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _catch_up(self) -> None:
        """Decide all that the answers so far allow, and give up what its step has no time for."""
        engine = self._engine
        if engine.writer.is_closed:
            return
        if time.monotonic() >= engine.deadline:
            engine.ledger.abandon(list(self._unasked), are_running_lost=False)
            self._unasked.clear()
        for tasks in engine.tasks():
            self._unasked |= {task.id: task for task in tasks if task.id not in self._asked}
        if engine.is_done:
            self._unasked.clear()

    def _request(self, task: Task) -> Request:
        job = self._engine.job
        heuristic = watched(task.heuristic) if task.watch else task.heuristic
        name, cap = job.subdomains[task.subdomain].name, job.rules.cap(task.cap)
        self._asked[task.id] = Request(task.id, heuristic, name, task.seed, cap, job, task)
        return self._asked[task.id]

    def _result(self, outcome: Any, seconds: float, cap: float) -> Result:
        job = self._engine.job
        if isinstance(outcome, Result):
            return outcome
        if isinstance(outcome, BaseException):
            return job.rules.settled(failure(describe(outcome), seconds), cap)
        if outcome is None and seconds and first_objective(job.problem) in CLOCKS:
            outcome = seconds  # the caller has timed the run
        return job.result(outcome, seconds, cap)

    def _check_open(self) -> None:
        if self._engine.writer.is_closed:
            raise InputError("this Learner is closed; make a new one with the same arguments")
