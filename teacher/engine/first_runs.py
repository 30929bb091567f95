"""Telling a solver that cannot run from one that fails now and then, in few runs."""

from teacher.engine.schedule import Planned
from teacher.outcome import Cause, Result
from teacher.storage.records import BASELINE

_RUNS, _CASES = 12, 3  # so many do not all fail by bad luck


class FirstRuns:
    """Watches a study until a run has not failed."""

    def __init__(self, has_result: bool) -> None:
        self.has_result = has_result
        self.last: Result | None = None  # as the solver gave it: what is stored has no folders
        self._failed: dict[int, tuple[Planned, Result]] = {}

    def is_hopeless_after(self, run: Planned, result: Result, first_awaited: int) -> bool:
        """Only runs before `first_awaited` count, because failures are often the quicker."""
        self.has_result = self.has_result or result.status != "failed"
        if self.has_result:
            return False
        self.last, self._failed[run.task.id] = result, (run, result)
        first = [failed for number, failed in self._failed.items() if number < first_awaited]
        is_unreadable = all(result.cause == Cause.OUTPUT for _, result in first)
        return (
            (len(first) >= _RUNS or is_unreadable)
            and len({run.entry[1:3] for run, _ in first}) >= _CASES
            and any(run.entry.candidate == BASELINE for run, _ in first)
        )
