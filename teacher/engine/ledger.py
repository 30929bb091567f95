"""A study's state in memory, kept in step with its archive."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import zip_longest
from typing import Any, Self

from teacher.evaluation.cases import restart_seeds
from teacher.evaluation.job import Task
from teacher.outcome import Result
from teacher.results.history import History
from teacher.search.capping import caps, followers
from teacher.search.view import Search
from teacher.storage.records import Batch, Block, Candidate, Progress, Round, Setup
from teacher.storage.writer import Writer

_CLOCK_SAVE_SECONDS = 1.0


class Ledger:
    """Each batch is stored before any of its runs, with all that is needed to decide the next."""

    def __init__(self, writer: Writer, search: Search, since: float) -> None:
        self.search = search
        self.pending: dict[int, Task] = {}  # the last batch's unanswered runs
        self.held: dict[int, Task] = {}  # and those of them that wait for their caps
        self.next_run = 0
        self.has_result = False  # whether any run has not failed
        self._writer = writer
        self._places: dict[int, tuple[int, ...]] = {}
        self._saved_candidates = len(search.history.candidates)
        self._ticked = self._saved_at = since
        self._speed_mark = 0, 0.0

    @classmethod
    def begin(cls, writer: Writer, setup: Setup, first: Round, since: float, solver: str) -> Self:
        none_used = [0] * len(setup.subdomains)
        search = Search(History(setup), Progress(first, none_used, none_used[:]))
        ledger = cls(writer, search, since)
        search.add(Candidate(setup.space.default, "baseline"))
        for values in setup.start:
            search.add(Candidate(setup.space.heuristic(values), "start"))
        ledger.save(setup=asdict(setup), solver=solver)
        return ledger

    @classmethod
    def load(cls, writer: Writer, setup: Setup, since: float) -> Self:
        database = writer.database
        first_run = database.one("SELECT max(first_run) FROM batches") or 0
        history, progress = database.history(setup, before_run=first_run), database.progress()
        ledger = cls(writer, Search(history, progress), since)
        if history.batches:
            ledger._number_runs(history.batches[-1])
        for number, *run in database.results(setup, first_run):
            history.add(*run)
            del ledger.pending[number]
        if progress.round.step == "done":
            ledger.pending.clear()
        elif history.batches:
            ledger._hold_followers()
        for number, inputs in database.rows("SELECT id, inputs FROM runs WHERE inputs NOT NULL"):
            ledger.search.samples[number] = json.loads(inputs)
        ledger.has_result = bool(
            database.one("SELECT 1 FROM runs WHERE status != 'failed' LIMIT 1")
        )
        ledger._speed_mark = history.runs, progress.seconds_spent
        return ledger

    def open_batch(self, blocks: list[Block]) -> None:
        batches, this = self.search.history.batches, self.search.round
        batches.append(Batch(len(batches), this.number, this.step, self.next_run, blocks))
        this.stage += 1
        self.save(batches[-1])
        self._number_runs(batches[-1])
        self._hold_followers()

    def release(self) -> None:
        """Once the pacesetters have run, the held runs get their caps and are due."""
        if self.held and not self.pending:
            cap = caps(self.search.history)
            self.pending = {
                n: task._replace(cap=cap[self._places[n][3:5]]) for n, task in self.held.items()
            }
            self.held = {}

    def record(self, task_id: int, result: Result) -> None:
        place = self._places[task_id]
        self._writer.add_run(place, result)
        del self.pending[task_id]
        self.search.history.add(place[2], place[3], place[4], result)
        if result.inputs:
            self.search.samples[task_id] = result.inputs
        self.has_result = self.has_result or result.status != "failed"
        if time.monotonic() - self._saved_at > _CLOCK_SAVE_SECONDS:
            self.save()

    def abandon(self, in_flight: int) -> None:
        """Give up the rest of the batch, because its step is out of time."""
        unanswered = Counter(self._places[number][2:5] for number in self.pending).values()
        begun = sum(count < self.search.setup.best_of for count in unanswered)
        self.search.progress.runs_abandoned += min(begun + in_flight, len(unanswered))
        self.pending.clear()
        self.held.clear()

    def save(self, batch: Batch | None = None, **documents: Any) -> None:
        self.tick()
        candidates = self.search.history.candidates
        new = {n: candidates[n] for n in range(self._saved_candidates, len(candidates))}
        self._writer.write({"progress": asdict(self.search.progress), **documents}, new, batch)
        self._saved_candidates, self._saved_at = len(candidates), self._ticked

    def tick(self) -> None:
        now = time.monotonic()
        self.search.progress.seconds_spent += now - self._ticked
        self._ticked = now

    def note_speed(self) -> None:
        """Measure it over the latest batch, with the time that it took to decide on that."""
        self.tick()
        progress, (runs, seconds) = self.search.progress, self._speed_mark
        if self.search.history.runs > runs and progress.seconds_spent > seconds:
            self._speed_mark = self.search.history.runs, progress.seconds_spent
            progress.runs_a_second = (self._speed_mark[0] - runs) / (self._speed_mark[1] - seconds)

    def _hold_followers(self) -> None:
        if cells := followers(self.search.history):
            waiting = [number for number in self.pending if self._places[number][2:5] in cells]
            self.held = {number: self.pending.pop(number) for number in waiting}
            self.release()

    def _number_runs(self, batch: Batch) -> None:
        """A batch's runs are those of its cells that no earlier batch has filled."""
        self._places, self.pending = {}, {}
        history, is_survey = self.search.history, batch.step == "survey"
        taken: set[tuple[int, int, int]] = set()
        number = batch.first_run
        for (subdomain, candidates, _), case in _case_by_case(batch.blocks):
            cases = history.setup.cases[subdomain]
            instance = cases.instance(case)
            seeds = restart_seeds(cases.seed(case), history.setup.best_of)
            for candidate in candidates:
                cell = candidate, subdomain, case
                if cell in taken or history.has(*cell):
                    continue
                taken.add(cell)
                heuristic = history.candidates[candidate].heuristic
                for seed in seeds:
                    self._places[number] = (number, batch.id, *cell, instance, seed)
                    self.pending[number] = Task(
                        number, heuristic, subdomain, instance, seed, is_survey and seed == seeds[0]
                    )
                    number += 1
        self.next_run = number


def _case_by_case(blocks: list[Block]) -> Iterator[tuple[Block, int]]:
    """Every block's first case, then its second: a batch that is cut short is still balanced."""
    for cases in zip_longest(*(block.cases for block in blocks)):
        yield from ((b, case) for b, case in zip(blocks, cases, strict=True) if case is not None)
