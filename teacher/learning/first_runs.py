"""Telling a solver that cannot run from one that fails now and then, in few runs."""

import random

from teacher.archive.records import BASELINE, Block
from teacher.evaluation.job import Task
from teacher.learning.search import Search

_RUNS, _CASES = 12, 3  # so many do not all fail by bad luck
_SMALL_BUDGET = 200  # below it batches are small, and come to new cases soon enough


def trial(search: Search) -> list[Block]:
    """The baseline on a few cases, because a first generation may all meet the same one."""
    if search.history.batches or (search.round.budget or _SMALL_BUDGET) < _SMALL_BUDGET:
        return []
    homes = (search.learning * _CASES)[:_CASES]
    return [Block(home, [BASELINE], search.next_cases(home, 1)) for home in homes]


class FirstRuns:
    """Watches a study in which every run so far has failed."""

    def __init__(self) -> None:
        self._probes: set[int] = set()
        self._cases: set[tuple[int, int]] = set()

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

    def is_hopeless_after(self, failed: Task, runs: int) -> bool:
        self._probes.discard(failed.id)
        self._cases.add((failed.subdomain, failed.seed))
        return not self._probes and runs >= _RUNS and len(self._cases) >= _CASES
