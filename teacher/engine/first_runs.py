"""Telling a solver that cannot run from one that fails now and then, in few runs."""

import random

from teacher.evaluation.job import Task
from teacher.external.problem import OutputError
from teacher.outcome import Result
from teacher.search.view import Search
from teacher.storage.records import BASELINE, Block

_RUNS, _CASES = 12, 3  # so many do not all fail by bad luck
_SMALL_BUDGET = 200  # below it batches are small, and come to new cases soon enough


def trial(search: Search) -> list[Block]:
    """The baseline on a few cases, because a first generation may all meet the same one."""
    is_small = (search.round.budget or _SMALL_BUDGET) < _SMALL_BUDGET
    if search.history.batches or (is_small and not search.setup.program):
        return []
    homes = (search.learning * _CASES)[:_CASES]
    return [Block(home, [BASELINE], search.next_cases(home, 1)) for home in homes]


class FirstRuns:
    """Watches a study in which every run so far has failed."""

    def __init__(self) -> None:
        self._probes: set[int] = set()
        self._cases: set[tuple[int, int]] = set()
        self._is_unreadable = True  # whether each time a program ended well, with no result

    def probes_first(self, search: Search, tasks: list[Task]) -> list[Task]:
        """Fix beforehand the runs that must fail too, from all over the batch.

        The first to end would not do, because failures are often quicker than results. The
        baseline is among them, as the likeliest to work.
        """
        baseline = [task for task in tasks if task.heuristic == search.space.default][:1]
        wanted = max(_RUNS - search.history.calls, _RUNS // 2)
        spread = random.Random(0).sample(tasks, min(len(tasks), wanted))
        self._probes = {task.id for task in [*baseline, *spread][:wanted]}
        return sorted(tasks, key=lambda task: task.id not in self._probes)

    def is_hopeless_after(self, failed: Task, result: Result, runs: int) -> bool:
        self._probes.discard(failed.id)
        self._cases.add((failed.subdomain, failed.seed))
        cause = str(result.error).rpartition("\n")[2]
        self._is_unreadable &= cause.startswith(OutputError.PREFIX)
        is_enough = runs >= _RUNS or self._is_unreadable
        return not self._probes and is_enough and len(self._cases) >= _CASES
