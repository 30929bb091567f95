"""The study as a machine: it decides batches while earlier ones run, and takes their results."""

import math
import time
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import asdict, replace
from typing import NoReturn, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from teacher.engine.allowance import Allowance
from teacher.engine.first_runs import FirstRuns
from teacher.engine.ledger import Ledger
from teacher.engine.limits import least_budget, next_round, resumed_limits
from teacher.engine.opening import open_study
from teacher.engine.setup import Settings, as_method, extended
from teacher.errors import InputError, SolverError
from teacher.evaluation.job import Job, Task
from teacher.outcome import Cause, Result
from teacher.problem import named_heuristics
from teacher.results.study import Study
from teacher.results.summary import summarise
from teacher.search.catalogue import Catalogue
from teacher.search.conclusion import conclude
from teacher.search.method import Shares
from teacher.search.steps import STEPS, decide
from teacher.search.validation import head_start, reserve
from teacher.search.view import NARROW, View
from teacher.storage.records import BASELINE, Amounts, Block, Candidate, State

_FREE_RUNS = 30


class Engine:
    """Shared by `learn` and `Learner`. `since` is the monotonic time at which the caller began."""

    def __init__(self, job: Job, settings: Settings, workers: int | None, since: float) -> None:
        self.job, self.method = job, as_method(settings.method)
        self.workers = workers  # now, or None if the caller makes the runs
        self.deadline = self.last_end = math.inf  # for the current step's runs to start, and end
        self._blas = ThreadpoolController()
        self._is_torn = self._is_waiting = False
        self._shares: Shares | None = None
        self._thinking = 0.0  # seconds, of the latest decision
        self.writer, setup, wanted, self.is_edited = open_study(job, self.method, settings, workers)
        try:
            self.method = extended(self.method, job, self.writer, setup)
            with self.writer.database.damage_reported():
                self._take_over(Ledger.load(self.writer, setup, since))
            runs = self.ledger.history.runs + math.ceil(len(self.ledger.unseen) / setup.best_of)
            is_default = not any(settings.limits)
            self.limits = resumed_limits(
                setup, self.ledger.progress.round, runs, wanted, is_default
            )
        except BaseException:
            self.writer.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.writer.close()

    @property
    def study(self) -> Study:
        self.writer.flush()
        with self.writer.database.damage_reported():
            return Study(self.writer.database)

    @property
    def is_done(self) -> bool:
        return self.ledger.progress.round.step == "done"

    def tasks(self) -> Iterator[list[Task]]:
        """All runs that may start now. Each lot comes as it is decided, to keep workers fed."""
        if self._is_torn:  # an error cut a decision short; what is stored is still whole
            self.writer.flush()
            self._take_over(Ledger.load(self.writer, self.ledger.history.setup, time.monotonic()))
        while True:
            if tasks := self.ledger.issue():
                yield tasks
            self._is_torn = True
            has_moved = self._extend() if self.is_done else self._advance()
            self._is_torn = False
            if not has_moved:
                return

    def record(self, number: int, result: Result) -> None:
        run, ledger = self.ledger.unseen[number], self.ledger
        ledger.record(number, result)
        if not self.first_runs.has_result:
            first_awaited = next(filter(ledger.is_awaited, ledger.unseen), ledger.next_run)
            if self.first_runs.is_hopeless_after(run, result, first_awaited):
                self._give_up()

    def _take_over(self, ledger: Ledger) -> None:
        self.ledger, self._catalogue = ledger, Catalogue(ledger.history)
        results = ["finished", "censored", "unsolved"]
        self.first_runs = FirstRuns(bool(self.writer.database.runs("id", status=results, limit=1)))
        self._is_waiting = False
        self._marks = [(ledger.history.runs, ledger.progress.seconds_spent)]

    def _extend(self) -> bool:
        history, progress = self.ledger.history, self.ledger.progress
        spent = Amounts(
            history.runs + progress.runs_abandoned, progress.seconds_spent, history.effort
        )
        runs = least_budget(history.setup)
        least = Amounts(runs, 0.0, runs * history.usual_effort())
        if further := next_round(progress.round, self.limits, spent, least):
            progress.round = further
        return further is not None

    def _advance(self) -> bool:
        """Open the current step's next batch or move on to the next step, unless runs are due."""
        ledger, this = self.ledger, self.ledger.progress.round
        if this.seconds and self._shares is None:  # a resumed study has runs open already
            self._set_deadlines(self.method.shares(self._view(self._allowance())))
        is_late = time.monotonic() >= self.last_end
        while not is_late and len(ledger.unseen) > (lag := self._lag()):
            if not ledger.see_all_but(lag):
                return False
        began, allowance = time.monotonic(), self._allowance()
        if this.effort and ledger.history.calls >= _FREE_RUNS and not ledger.history.effort:
            raise InputError(
                f"effort adds up the objective, and {_FREE_RUNS} runs have spent none; "
                "limit the study by budget or seconds instead, in a new folder"
            )
        view = self._view(allowance)
        state = deepcopy(ledger.progress.state)
        seed = [view.setup.seed, this.number, this.stage, STEPS.index(this.step)]
        # One thread is the faster at these sizes, and gives the same sums on any number of cores.
        with self._blas.limit(limits=1):
            this.reserve = reserve(view, state.pick)
            shares = self.method.shares(view)
            runs = allowance.runs(shares)
            blocks, state = decide(self.method, view, state, runs, np.random.default_rng(seed))
            if not blocks and self._is_race_ending(view):
                view.step, runs = "validate", allowance.all_runs()
                view.round.rivals = self._enter_rivals(view.candidates, state.pick)
                blocks = head_start(view, state.pick, runs)
        self._is_waiting = not (blocks or is_late) and self._needs_results(allowance)
        if not self._is_waiting:
            self._accept(view, state, blocks, runs)
        self._thinking = time.monotonic() - began
        self._set_deadlines(shares)
        return True

    def _accept(self, view: View, state: State, blocks: list[Block], runs: int) -> None:
        ledger, progress, this = self.ledger, self.ledger.progress, self.ledger.progress.round
        if sum(block.runs for block in blocks) > runs and this.step != "survey":
            raise ValueError(f"{type(self.method).__name__} decided on more than its {runs} runs")
        ledger.history.candidates += view.candidates[len(ledger.history.candidates) :]
        progress.state, progress.learning_cases_used = state, view.learning_cases_used
        progress.validation_cases_used = view.validation_cases_used
        if blocks:
            ledger.open_batch(view.step, blocks)
            self._marks = [*self._marks[-2:], (ledger.history.runs, progress.seconds_spent)]
            return
        this.step, this.stage = STEPS[STEPS.index(this.step) + 1], 0
        if this.step == "validate":
            this.rivals = self._enter_rivals(ledger.history.candidates, state.pick)
        if this.step == "done":
            self._conclude(view)

    def _is_race_ending(self, view: View) -> bool:
        """Whether many workers are about to wait for the race's slowest run."""
        is_last = view.step == "generalize" and bool(view.pending) and self.method.overlaps
        is_wanted = self.method.validates_early and view.width > NARROW
        return is_last and is_wanted and not view.round.seconds

    def _needs_results(self, allowance: Allowance) -> bool:
        """Whether a step that has no more to run must see its runs before it ends."""
        ledger, step = self.ledger, self.ledger.progress.round.step
        may_overlap = step == "evolve" or (self._width > NARROW and step in ("survey", "verify"))
        return bool(ledger.unseen) and (allowance.is_rough or not may_overlap)

    @property
    def _width(self) -> int:
        planned = self.ledger.history.setup.width
        return planned if self.ledger.is_repeatable else max(planned, self.workers or 1)

    def _lag(self) -> int:
        """How many of the latest calls of the solver may be unseen when a batch is decided."""
        if self._is_waiting or not self.method.overlaps:
            return 0
        allowance, is_fixed = self._allowance(), self.ledger.is_repeatable or not self.workers
        runs = allowance.fixed_lag() if is_fixed else allowance.queue_length(self._thinking)
        most = int(max(2 * self._width, self.method.most_lag * allowance.total))
        return min(runs, most) * self.ledger.history.setup.best_of

    def _allowance(self) -> Allowance:
        self.ledger.tick()
        return Allowance(self.ledger, self._speed(), self._width)

    def _speed(self) -> float:
        """In runs a second. Start-up spoils the mean, and one hang the latest batches' figure."""
        runs, seconds = self.ledger.history.runs, self.ledger.progress.seconds_spent
        spans = ((runs - r) / (seconds - s) for r, s in [(0, 0.0), self._marks[0]] if seconds > s)
        return max(spans, default=0.0)

    def _view(self, allowance: Allowance) -> View:
        ledger = self.ledger
        pending = [run.entry.candidate for run in ledger.unseen.values()]
        each = ledger.history.setup.best_of
        return View(self._catalogue, ledger.progress, pending[::each], allowance.total, self._width)

    def _set_deadlines(self, shares: Shares) -> None:
        self._shares, allowance = shares, self._allowance()
        seconds = math.inf if self.is_done else allowance.seconds(shares)
        self.deadline = time.monotonic() + seconds
        self.last_end = self.deadline + allowance.grace

    def _enter_rivals(self, candidates: list[Candidate], pick: int) -> dict[str, int]:
        """Only now, so that the search owes nothing to the heuristics that it is compared with."""
        known = {c.heuristic: number for number, c in enumerate(candidates) if c.origin == "rival"}
        known |= {candidates[n].heuristic: n for n in (pick, BASELINE)}
        named = named_heuristics(self.job.problem)
        for heuristic in named.values():
            if known.setdefault(heuristic, len(candidates)) == len(candidates):
                candidates.append(Candidate(heuristic, "rival"))
        return {name: known[heuristic] for name, heuristic in named.items()}

    def _conclude(self, view: View) -> None:
        ledger, history, progress = self.ledger, self.ledger.history, self.ledger.progress
        if ledger.unseen:
            ledger.abandon([], are_running_lost=True)
        self.writer.flush()
        if history.calls and not self.first_runs.has_result:
            # A clock that is too short for the solver is no fault in the solver.
            timeouts = self.writer.database.runs("id", cause=Cause.TIMEOUT, limit=1)
            if not (progress.round.seconds and timeouts):
                self._give_up()
        with self._blas.limit(limits=1):
            progress.conclusion = conclude(view, progress.state.pick)
            found = self.method.findings(view, progress.state, progress.conclusion.best)
        summary = replace(summarise(self.writer.database, history, progress), **found)
        summary.command_line = self.job.problem.how_to_run(view.heuristic(summary.best))
        for number in {BASELINE, summary.best, summary.pick, *summary.pool, *summary.members}:
            summary.options[str(number)] = self.job.problem.as_solver_options(
                view.heuristic(number)
            )
        ledger.save(summary=asdict(summary))

    def _give_up(self) -> NoReturn:
        self.writer.flush()
        errors, last = self.writer.database.runs("error"), self.first_runs.last
        self.writer.clear()
        self.writer.close()
        error = last.error if last else errors[-1][0]
        raise SolverError(f"the first {len(errors)} runs all failed. The last:\n{error}")
