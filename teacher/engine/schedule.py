"""From a batch's blocks to its runs, in the order in which they are numbered and started."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from teacher.evaluation.cases import interleaved, restart_seeds
from teacher.evaluation.job import Task
from teacher.results.history import History
from teacher.storage.records import Batch

_WATCHED_BATCHES, _WATCHED_HEATS = {2**n for n in range(1, 12)}, 6


class Entry(NamedTuple):
    """One candidate on one case."""

    candidate: int
    subdomain: int
    case: int
    cap: float


class Planned(NamedTuple):
    task: Task
    batch: int
    entry: Entry


def entries_of(batch: Batch, seed: int) -> Iterator[Entry]:
    """Every block's first case, then its second: a batch that is cut short is still balanced."""
    blocks = batch.blocks
    orders = [interleaved(b.candidates, (seed, batch.id, n)) for n, b in enumerate(blocks)]
    for cases in zip_longest(*(block.cases for block in blocks)):
        for block, order, case in zip(blocks, orders, cases, strict=True):
            for candidate in () if case is None else next(order):
                yield Entry(candidate, block.subdomain, case, block.cap(candidate))


def runs_of(batch: Batch, history: History) -> dict[int, Planned]:
    """By id. They follow from the stored batch alone, so a resumed study has the same."""
    setup, reused, runs = history.setup, set(batch.reused), dict[int, Planned]()
    watched = _watched(batch) if setup.space.formulas else ()
    for place, entry in enumerate(entries_of(batch, setup.seed)):
        cases, heuristic = setup.cases[entry.subdomain], history.candidates[entry.candidate][0]
        seeds = restart_seeds(cases.seed(entry.case), setup.best_of)
        for seed in () if place in reused else seeds:
            number, watch = batch.first_run + len(runs), entry[:3] in watched and seed == seeds[0]
            instance = cases.instance(entry.case)
            task = Task(number, heuristic, entry.subdomain, instance, seed, watch, entry.cap)
            runs[number] = Planned(task, batch.id, entry)
    return runs


def _watched(batch: Batch) -> set[tuple[int, int, int]]:
    """The entries whose formulas' inputs are sampled: the survey's, and now and then the leader's.

    Good formulas meet other situations than the baseline does, and change ever more slowly.
    """
    if batch.step == "survey":
        return {(b.candidates[0], b.subdomain, case) for b in batch.blocks for case in b.cases}
    is_due = batch.step == "evolve" and batch.id in _WATCHED_BATCHES
    heats = batch.blocks[:_WATCHED_HEATS] if is_due else []
    return {(c, b.subdomain, b.cases[0]) for b in heats for c in b.candidates[:2]}


class Durations:
    """How long each subdomain's runs take. It orders work, and has no part in any decision."""

    def __init__(self) -> None:
        self._mean: dict[int, float] = {}

    def note(self, subdomain: int, seconds: float) -> None:
        mean = self._mean.get(subdomain, seconds)
        self._mean[subdomain] = mean + (seconds - mean) / 10

    def longest_first(self, tasks: list[Task], stretch: int) -> list[Task]:
        """Within each stretch, since the search waits for the earliest. Rivals keep their order."""
        means = self._mean
        if max(means.values(), default=0) <= 2 * min(means.values(), default=0):
            return tasks
        turns = sorted(
            range(len(tasks)), key=lambda n: (n // stretch, -means.get(tasks[n].subdomain, 1e9))
        )
        return [tasks[turn] for turn in turns]
