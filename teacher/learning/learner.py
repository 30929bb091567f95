"""Ask and tell, for users who make the runs on a job queue of their own."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any, Self

from teacher.errors import InputError, whole
from teacher.evaluation.job import Job, Task, describe, sampled_inputs, watched
from teacher.learning.engine import Engine
from teacher.learning.method import Method
from teacher.outcome import as_result, failure
from teacher.problem import Problem
from teacher.space import Heuristic
from teacher.study import Study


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
        return self._job.instance(self._task)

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
        settings = {"seed": seed, "validation": validation, "start": start, "width": width}
        self._engine = Engine(
            problem, budget=budget, seconds=seconds, path=path, method=method, **settings
        )
        self._handed_out: dict[int, Request] = {}
        self._unasked: list[Task] = []

    def ask(self, count: int | None = None) -> list[Request]:
        """Up to `count` runs, or all that are ready. None while answers are awaited, or at the end."""
        wanted = float("inf") if count is None else whole("count", count)
        requests: list[Request] = []
        while not self.done and self._unasked and len(requests) < wanted:
            task = self._unasked.pop()
            if task.id in self._engine.pending:
                heuristic = watched(task.heuristic) if task.watch else task.heuristic
                name = self._engine.setup.subdomains[task.subdomain].name
                request = Request(task.id, heuristic, name, task.seed, self._engine.job, task)
                requests.append(self._handed_out.setdefault(task.id, request))
        return requests

    def tell(self, request: Request | int, outcome: Any, *, seconds: float = 0.0) -> None:
        """Answer a request, or its id, with what `solve` returned or the exception that it raised."""
        number = request.id if isinstance(request, Request) else request
        task, asked = self._engine.pending.get(number), self._handed_out.pop(number, None)
        if task is None:
            if asked:
                return  # its step ran out of time
            raise InputError(f"run {number!r} is not awaited: it was answered, or never asked for")
        if isinstance(outcome, BaseException):
            result = failure(describe(outcome), seconds)
        else:
            result = as_result(outcome, self._engine.job.problem.objective, seconds)
        if task.watch and asked:
            result = result._replace(inputs=sampled_inputs(asked.heuristic))
        self._engine.record(number, result)
        self._engine.writer.flush()

    @property
    def done(self) -> bool:
        engine = self._engine
        if engine.pending and engine.allowance.seconds <= 0:
            engine.abandon(in_flight=len(self._handed_out.keys() & engine.pending.keys()))
        if not engine.pending or not (self._unasked or self._handed_out):
            self._unasked = engine.tasks()[::-1]
        return not engine.pending

    @property
    def study(self) -> Study:
        """The study as it stands; whole once `done`."""
        _ = self.done  # the last answer may be all that the result was waiting for
        return self._engine.study

    def close(self) -> None:
        self._engine.writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
