"""A study's state in memory, kept in step with its file."""

import math
import time
from collections import OrderedDict, deque
from dataclasses import asdict
from typing import Any, Self

from teacher.engine.schedule import Planned, entries_of, runs_of
from teacher.evaluation.job import Task
from teacher.outcome import Result
from teacher.results.history import History
from teacher.storage.database import EVERY
from teacher.storage.records import Batch, Block, Progress, Setup
from teacher.storage.writer import Writer

_CLOCK_SAVE_SECONDS = 1.0


class Ledger:
    """A run is decided and stored, issued, answered and stored, and at last seen by the search.

    In a study that can repeat, the search sees runs only in the order of their ids, and only when
    the engine says so. What it decides then never depends on which worker finished first.
    """

    def __init__(self, writer: Writer, history: History, progress: Progress, since: float) -> None:
        self.history, self.progress = history, progress
        self.unseen = OrderedDict[int, Planned]()
        self.issued: dict[int, Task] = {}  # and not yet answered
        self.next_run = progress.first_unseen
        self._writer = writer
        self._unissued = deque[int]()
        self._answers: dict[int, tuple[Result | None, float]] = {}  # with caps; None if given up
        self._first_unanswered = progress.first_unseen
        self._effort, self._reserved = history.effort, 0.0  # of answered runs; of issued ones
        self._saved_candidates = len(history.candidates)
        self._ticked = self._saved_at = since

    @classmethod
    def load(cls, writer: Writer, setup: Setup, since: float) -> Self:
        database = writer.database
        progress = database.progress()
        history = History.load(database, setup, range(progress.first_unseen))
        ledger = cls(writer, history, progress, since)
        batches = history.batches
        begun = max((b.id for b in batches if b.first_run <= progress.first_unseen), default=0)
        for batch in batches[begun:]:
            ledger._plan(batch)
        later = range(progress.first_unseen, EVERY.stop)
        for number, *_, cap, result in database.results(later, setup.needs_measures):
            ledger._answer(number, cap, result)
        return ledger

    @property
    def is_repeatable(self) -> bool:
        return not (self.history.setup.is_timed or self.progress.round.seconds)

    @property
    def answered(self) -> int:
        """The runs that have ended and are not yet seen."""
        return len(self._answers)

    def open_batch(self, step: str, blocks: list[Block]) -> None:
        """Store the decision. What has been run or is on its way is not run again."""
        history, this = self.history, self.progress.round
        batch = Batch(len(history.batches), this.number, step, self.next_run, blocks)
        coming, reused = {p.entry[:3]: p.entry.cap for p in self.unseen.values()}, []
        for place, entry in enumerate(entries_of(batch, history.setup.seed)):
            if coming.get(entry[:3], 0) >= entry.cap or history.has(*entry):
                reused.append(place)
            coming[entry[:3]] = max(entry.cap, coming.get(entry[:3], 0))
        history.batches.append(batch._replace(reused=reused))
        this.stage += 1
        self.save(history.batches[-1])
        self._plan(history.batches[-1])

    def issue(self) -> list[Task]:
        """The runs that may start now, in order. A budget in effort must cover each one's cap."""
        tasks, cutoff = [], self.history.setup.cutoff
        # With no cutoff the gate rests on a guess, which would depend on the order of answers.
        limit = self.progress.round.effort if cutoff or not self.is_repeatable else None
        while self._unissued:
            if self.is_awaited(number := self._unissued[0]):
                task = self.unseen[number].task
                most, left = self._most_effort(task), limit and self._effort_left(limit)
                if left is not None and self.issued and self._reserved + most > left:
                    break  # until it is known what the others have spent
                if left is not None and most > left:
                    task = task._replace(cap=left) if cutoff else task
                    if not left or (not cutoff and self.history.most_effort):
                        self._answer(number, math.inf, None)
                        continue
                self._reserved += min(most, left or 0)
                tasks.append(self.issued.setdefault(number, task))
            self._unissued.popleft()
        return tasks

    def record(self, number: int, result: Result) -> None:
        """The run may also be one that an earlier process issued."""
        task, batch, entry = self.unseen[number]
        task = self.issued.get(number, task)
        self._writer.add_run(
            (number, batch, *entry[:3], task.instance, task.seed), task.cap, result
        )
        self._answer(number, task.cap, result)
        if time.monotonic() - self._saved_at > _CLOCK_SAVE_SECONDS:
            self.save()

    def is_awaited(self, number: int) -> bool:
        return number in self.unseen and number not in self._answers

    def see_all_but(self, lag: int) -> bool:
        """Show the search all but the latest `lag` runs, unless one of them is still awaited."""
        if not self.is_repeatable:
            for number in list(self._answers):  # the study may have just taken on a clock
                self._see(number)
            return len(self.unseen) <= lag
        if self._first_unanswered < self.next_run - lag:
            return False
        while len(self.unseen) > lag:
            self._see(next(iter(self.unseen)))
        return True

    def abandon(self, withdrawn: list[int], are_running_lost: bool) -> None:
        """Out of time: give up the runs that have not started, and perhaps those that have."""
        for number in {*withdrawn, *self._unissued} & self.unseen.keys():
            self._answer(number, math.inf, None)
        if are_running_lost:
            self.progress.runs_abandoned += len({self.unseen[n].entry for n in self.issued})
            for number in list(self.issued):
                self._answer(number, math.inf, None)
        self.progress.first_unseen = self.next_run  # a resumed study must not take them up again

    def save(self, batch: Batch | None = None, **documents: Any) -> None:
        self.tick()
        candidates = self.history.candidates
        new = {n: candidates[n] for n in range(self._saved_candidates, len(candidates))}
        self._writer.write({"progress": asdict(self.progress), **documents}, new, batch)
        self._saved_candidates, self._saved_at = len(candidates), self._ticked

    def tick(self) -> None:
        now = time.monotonic()
        self.progress.seconds_spent += now - self._ticked
        self._ticked = now

    def _plan(self, batch: Batch) -> None:
        runs = runs_of(batch, self.history)
        for number in range(self.next_run, batch.first_run + len(runs)):
            self.unseen[number] = runs[number]
            self._unissued.append(number)
            self.next_run = number + 1

    def _effort_left(self, limit: float) -> float:
        """Rounded down, since the last digits of a sum depend on its order."""
        return max(0, math.floor((1 - self._effort / limit) * 2**24 - 0.5)) * limit / 2**24

    def _most_effort(self, task: Task) -> float:
        """With no cutoff it can only be guessed, and the first run goes alone."""
        cutoff = self.history.setup.cutoff
        return min(task.cap, cutoff) if cutoff else self.history.most_effort or math.inf

    def _answer(self, number: int, cap: float, result: Result | None) -> None:
        if task := self.issued.pop(number, None):
            is_reserving = self.issued and self.progress.round.effort
            self._reserved = max(0, self._reserved - self._most_effort(task)) if is_reserving else 0
        self._answers[number] = result, cap
        self._effort += (result and result.effort) or 0.0
        while self._first_unanswered in self._answers:
            self._first_unanswered += 1
        if not self.is_repeatable:
            self._see(number)

    def _see(self, number: int) -> None:
        (result, cap), entry = self._answers.pop(number), self.unseen.pop(number).entry
        if result:
            self.history.add(*entry[:3], result, cap)
        first = next(iter(self.unseen), self.next_run)
        self.progress.first_unseen = max(self.progress.first_unseen, first)
        self._first_unanswered = max(self._first_unanswered, first)
