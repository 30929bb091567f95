"""The study as a machine: it decides a batch, stores the decision, and takes the results."""

import json
import math
import time
import warnings
from collections.abc import Iterator
from dataclasses import asdict
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, Self

from threadpoolctl import ThreadpoolController

from teacher.archive.history import History
from teacher.archive.records import BASELINE, Batch, Block, Candidate, Progress, Round
from teacher.archive.summary import summarise
from teacher.archive.writer import Writer
from teacher.errors import InputError, SolverError, positive, whole
from teacher.evaluation.job import Job, Task
from teacher.learning.allowance import DEFAULT_BUDGET, Allowance, least_budget
from teacher.learning.method import Method
from teacher.learning.search import Search
from teacher.learning.setting_up import as_method, check_same_study, make_setup, solver_digest
from teacher.learning.validation import validate
from teacher.outcome import Result
from teacher.problem import Problem, check_problem, checked_subdomains, named_heuristics
from teacher.study import Study

STEPS = ("survey", "evolve", "verify", "generalize", "validate", "done")
_FAILURES_TO_STOP = 12  # so many first runs do not all fail by bad luck
_CLOCK_SAVE_SECONDS = 1.0


class Engine:
    """Shared by `learn` and `Learner`, which document its arguments."""

    def __init__(
        self,
        problem: Problem,
        *,
        budget: int | None,
        seconds: float | None,
        path: str | PathLike[str] | None,
        method: str | Method,
        **settings: Any,
    ) -> None:
        self._ticked = time.monotonic()
        check_problem(problem)
        subdomains = checked_subdomains(problem)
        self.job = Job(problem, subdomains)
        self.method = as_method(method)
        self.setup = make_setup(problem, subdomains, method=self.method, **settings)
        self.seconds = None if seconds is None else positive("seconds", seconds)
        self.budget = None if budget is None else whole("budget", budget)
        self._has_limits = (budget, seconds) != (None, None)
        if not self._has_limits:
            usual = max(DEFAULT_BUDGET, 10 * least_budget(self.setup))
            self.budget = self.method.own_budget(self.setup) or problem.budget or usual
        self._check_budget(0)
        self.pending: dict[int, Task] = {}
        self._places: dict[int, tuple[int, ...]] = {}
        self._blas = ThreadpoolController()
        self.writer = Writer(None if path is None else Path(path))
        try:
            self._resume() if self.writer.database.holds_study() else self._begin()
        except BaseException:
            self.writer.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.writer.close()

    @property
    def allowance(self) -> Allowance:
        self._tick()
        return Allowance(self.search, self.method.shares(self.search))

    @property
    def study(self) -> Study:
        self.writer.flush()
        return Study(self.writer.database)

    def tasks(self) -> list[Task]:
        """The current batch's unanswered runs, deciding a new batch if need be. None at the end."""
        if self.pending and self.allowance.seconds <= 0:
            self.abandon(0)
        while not self.pending and (self.search.round.step != "done" or self._extend()):
            self._advance()
        return list(self.pending.values())

    def record(self, task_id: int, result: Result) -> None:
        place = self._places[task_id]
        self.writer.add_run(place, result)
        del self.pending[task_id]
        history = self.search.history
        history.add(place[2], place[3], place[4], result.status, result.value)
        if result.inputs:
            self.search.samples[task_id] = result.inputs
        self._has_result = self._has_result or result.status != "failed"
        if not self._has_result and history.runs >= min(_FAILURES_TO_STOP, self.budget or math.inf):
            self.writer.clear()
            raise SolverError(
                f"the first {history.runs} runs all failed. The last:\n{result.error}"
            )
        if self.search.round.seconds and time.monotonic() - self._ticked > _CLOCK_SAVE_SECONDS:
            self._save()

    def abandon(self, in_flight: int) -> None:
        """Give up the rest of the batch, because its step is out of time."""
        self.search.progress.runs_abandoned += min(in_flight, len(self.pending))
        self.pending.clear()

    def _advance(self) -> None:
        """Store and open the current step's next batch, or move on to the next step."""
        search, this = self.search, self.search.round
        self._note_speed()
        search.reseed()
        runs = self.allowance.runs
        # One thread is the faster at these sizes, and gives the same sums on any number of cores.
        with self._blas.limit(limits=1):
            match this.step:
                case "survey":
                    blocks = search.survey()
                case "evolve":
                    blocks = self.method.evolve(search, runs)
                case "verify":
                    blocks = self.method.verify(search, runs)
                case "generalize":
                    blocks = self.method.generalize(search, runs)
                case _:
                    self._enter_rivals()
                    blocks = validate(search, runs)
        if blocks:
            batch = Batch(
                len(search.history.batches), this.number, this.step, self._next_run, blocks
            )
            this.stage += 1
            search.history.batches.append(batch)
            self._save(batch)
            self._open(batch)
            return
        this.step, this.stage = STEPS[STEPS.index(this.step) + 1], 0
        if this.step == "done":
            self.writer.flush()
            summary = summarise(
                self.writer.database, search.history, this, search.progress.seconds_spent
            )
            self._save(summary=asdict(summary))

    def _open(self, batch: Batch) -> None:
        """Number the batch's runs: those of its cells that no earlier batch has filled."""
        self._places, self.pending = {}, {}
        history, is_survey = self.search.history, batch.step == "survey"
        taken: set[tuple[int, int, int]] = set()
        number = batch.first_run
        for (subdomain, candidates, _), case in _case_by_case(batch.blocks):
            cases = self.setup.cases[subdomain]
            instance, seed = cases.instance(case), cases.seed(case)
            for candidate in candidates:
                cell = candidate, subdomain, case
                if cell not in taken and not history.has(*cell):
                    taken.add(cell)
                    heuristic = history.candidates[candidate].heuristic
                    self._places[number] = (number, batch.id, *cell, instance, seed)
                    self.pending[number] = Task(
                        number, heuristic, subdomain, instance, seed, is_survey
                    )
                    number += 1
        self._next_run = number

    def _save(self, batch: Batch | None = None, **documents: Any) -> None:
        self._tick()
        candidates = self.search.history.candidates
        new = {number: candidates[number] for number in range(self._saved, len(candidates))}
        self.writer.write({"progress": asdict(self.search.progress), **documents}, new, batch)
        self._saved = len(candidates)

    def _begin(self) -> None:
        none_used = [0] * len(self.setup.subdomains)
        progress = Progress(Round(0, self.budget, self.seconds), none_used, none_used[:])
        self._adopt(History(self.setup), progress)
        self.search.add(Candidate(self.setup.space.default, "baseline"))
        for values in self.setup.start:
            self.search.add(Candidate(self.setup.space.heuristic(values), "start"))
        self._save(setup=asdict(self.setup), solver=solver_digest(self.job.problem))

    def _resume(self) -> None:
        database, wanted = self.writer.database, self.setup
        self.setup = database.setup()
        check_same_study(self.setup, wanted, database.folder)
        progress = database.progress()
        self._check_limits(progress.round)
        if database.document("solver") != solver_digest(self.job.problem):
            warnings.warn(
                f"solve has been edited since the study in {database.folder} began", stacklevel=4
            )
        first_run = database.one("SELECT max(first_run) FROM batches") or 0
        self._adopt(database.history(self.setup, before_run=first_run), progress)
        history = self.search.history
        if history.batches:
            self._open(history.batches[-1])
        query = (
            "SELECT id, candidate, subdomain, case_number, status, value FROM runs WHERE id >= ?"
        )
        for number, *run in database.rows(query, first_run):
            history.add(*run)
            del self.pending[number]
        if progress.round.step == "done":
            self.pending.clear()
        for number, inputs in database.rows("SELECT id, inputs FROM runs WHERE inputs NOT NULL"):
            self.search.samples[number] = json.loads(inputs)
        self._has_result = bool(database.one("SELECT 1 FROM runs WHERE status != 'failed' LIMIT 1"))
        self._speed_mark = history.runs, progress.seconds_spent

    def _adopt(self, history: History, progress: Progress) -> None:
        self.search = Search(history, progress)
        self._saved, self._next_run, self._has_result = len(history.candidates), 0, False
        self._speed_mark = 0, 0.0

    def _check_limits(self, this: Round) -> None:
        adds_a_round = this.budget and (self.budget or 0) >= this.budget + least_budget(self.setup)
        if not self._has_limits and not adds_a_round:
            self.budget, self.seconds = this.budget, this.seconds
        for name, old, new in (
            ("budget", this.budget, self.budget),
            ("seconds", this.seconds, self.seconds),
        ):
            if old and new and new < old:
                raise InputError(
                    f"{self.writer.folder} holds a study with {name} {old:g}, above {new:g}; give "
                    "that to resume it, more to extend it, or choose a new folder"
                )
        if this.budget and self.budget != this.budget:
            self._check_budget(this.budget)

    def _check_budget(self, spent: int) -> None:
        least = spent + least_budget(self.setup)
        if self.budget is not None and self.budget < least:
            raise InputError(
                f"a budget of {self.budget} runs is too small {'to extend this study' if spent else 'for this job'}: "
                f"with {len(self.setup.subdomains)} subdomain(s) it needs at least {least}"
            )

    def _extend(self) -> bool:
        """Begin a further round if the caller has raised a limit and the other leaves room."""
        progress, last = self.search.progress, self.search.round
        spent = self.search.history.runs + progress.runs_abandoned
        has_runs = self.budget is None or self.budget - spent >= least_budget(self.setup)
        has_time = self.seconds is None or self.seconds > progress.seconds_spent
        if (self.budget, self.seconds) == (last.budget, last.seconds) or not (
            has_runs and has_time
        ):
            return False
        progress.round = Round(
            last.number + 1, self.budget, self.seconds, spent, progress.seconds_spent
        )
        progress.round.pick = last.pick
        return True

    def _enter_rivals(self) -> None:
        """Only now, so that the search owes nothing to the heuristics that it is compared with."""
        search = self.search
        known = {
            c.heuristic: n for n, c in enumerate(search.history.candidates) if c.origin == "rival"
        }
        known |= {
            search.heuristic(candidate): candidate for candidate in (search.round.pick, BASELINE)
        }
        for name, heuristic in named_heuristics(self.job.problem).items():
            if heuristic not in known:
                known[heuristic] = search.add(Candidate(heuristic, "rival"))
            search.round.rivals.setdefault(name, known[heuristic])

    def _tick(self) -> None:
        now = time.monotonic()
        self.search.progress.seconds_spent += now - self._ticked
        self._ticked = now

    def _note_speed(self) -> None:
        self._tick()
        progress, (runs, seconds) = self.search.progress, self._speed_mark
        if self.search.history.runs > runs:
            self._speed_mark = self.search.history.runs, progress.seconds_spent
            progress.runs_a_second = (self._speed_mark[0] - runs) / (self._speed_mark[1] - seconds)


def _case_by_case(blocks: list[Block]) -> Iterator[tuple[Block, int]]:
    """Every block's first case, then its second: a batch that is cut short is still balanced."""
    for cases in zip_longest(*(block.cases for block in blocks)):
        yield from ((b, case) for b, case in zip(blocks, cases, strict=True) if case is not None)
