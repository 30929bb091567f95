"""Ask and tell, for users who make the runs on a job queue of their own."""

import time
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any, Self

from teacher.engine.engine import Engine
from teacher.errors import InputError, is_finite, whole
from teacher.evaluation.job import (
    Job,
    Task,
    describe,
    job_of,
    random_state_kept,
    sampled_inputs,
    watched,
)
from teacher.outcome import Result, failure
from teacher.problem import Problem, Subdomain
from teacher.results.study import Study
from teacher.search.method import Method
from teacher.space import Heuristic


@dataclass
class Request:
    """A run to be made: `problem.solve(request.heuristic, request.instance, request.seed)`."""

    id: int
    heuristic: Heuristic
    subdomain: str
    seed: int
    _job: Job = field(repr=False, compare=False)
    _task: Task = field(repr=False, compare=False)

    @cached_property
    def instance(self) -> Any:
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
        seed: int = 0,
        path: str | PathLike[str] | None = None,
        validation: float = 0.1,
        method: str | Method = "guided",
        start: Any = (),
        width: int = 1,
    ) -> None:
        since, job = time.monotonic(), job_of(problem)
        self._engine = Engine(
            job, budget=budget, seconds=seconds, seed=seed, path=path, validation=validation,
            method=method, start=start, width=width, since=since,
        )  # fmt: skip
        self._unasked: deque[Task] | None = None  # of the current batch, once that is known
        self._asked: dict[int, Request] = {}

    def ask(self, count: int | None = None) -> list[Request]:
        """Up to `count` runs, or all that are ready: none while answers are due, or at the end."""
        wanted = float("inf") if count is None else whole("count", count)
        self._check_open()
        unasked, requests = self._current_batch(), list[Request]()
        while unasked and len(requests) < wanted:
            task = unasked.popleft()
            if task.id in self._engine.ledger.pending:  # an earlier process's run may be answered
                requests.append(self._request(task))
        return requests

    def tell(self, request: Request | int, outcome: Any, *, seconds: float = 0.0) -> None:
        """Answer a request, or its id, with what `solve` returned or what it raised."""
        self._check_open()
        if not is_finite(seconds) or seconds < 0:
            raise InputError(f"seconds must be a number of at least 0, not {seconds!r}")
        number = whole("id", request.id if isinstance(request, Request) else request, least=0)
        engine = self._engine
        if number not in engine.ledger.pending:
            is_answered = engine.writer.database.one("SELECT 1 FROM runs WHERE id = ?", number)
            if is_answered or number >= engine.ledger.next_run:
                raise InputError(f"run {number} is not awaited: it was answered, or never asked")
            return  # its step ran out of time
        result = self._result(outcome, float(seconds))
        asked = self._asked.pop(number, None)
        if asked and asked._task.watch and not result.inputs:
            result = result._replace(inputs=sampled_inputs(asked.heuristic))
        engine.record(number, result)
        engine.writer.flush()

    @property
    def done(self) -> bool:
        self._current_batch()
        return self._engine.search.round.step == "done"

    @property
    def study(self) -> Study:
        """The study as it stands; whole once `done`."""
        self._current_batch()  # the last answer may be all that the result was waiting for
        return self._engine.study

    def close(self) -> None:
        self._engine.writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _current_batch(self) -> deque[Task]:
        """Its runs that are yet to be handed out, moving on if it is answered or out of time."""
        engine = self._engine
        if engine.writer.is_closed:
            return deque()
        if engine.ledger.pending and engine.allowance.seconds <= 0:
            engine.ledger.abandon(in_flight=len(self._asked))
        if self._unasked is None or not engine.ledger.pending:
            self._unasked, self._asked = deque(engine.tasks()), {}
        return self._unasked

    def _request(self, task: Task) -> Request:
        job = self._engine.job
        heuristic = watched(task.heuristic) if task.watch else task.heuristic
        name = job.subdomains[task.subdomain].name
        self._asked[task.id] = Request(task.id, heuristic, name, task.seed, job, task)
        return self._asked[task.id]

    def _result(self, outcome: Any, seconds: float) -> Result:
        if isinstance(outcome, Result):
            return outcome
        if isinstance(outcome, BaseException):
            return failure(describe(outcome), seconds)
        return self._engine.job.result(outcome, seconds)

    def _check_open(self) -> None:
        if self._engine.writer.is_closed:
            raise InputError("this Learner is closed; make a new one with the same arguments")
