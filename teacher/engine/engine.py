"""The study as a machine: it decides a batch, hands out its runs, and takes the results."""

import math
import time
import warnings
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn, Self

from threadpoolctl import ThreadpoolController

from teacher.engine.allowance import Allowance
from teacher.engine.first_runs import FirstRuns, trial
from teacher.engine.ledger import Ledger
from teacher.engine.limits import checked_limits, next_round, resumed_limits
from teacher.engine.setup import as_method, check_same_study, make_setup
from teacher.engine.solver_digest import solver_digest
from teacher.errors import SolverError
from teacher.evaluation.job import Job, Task, random_state_kept
from teacher.outcome import Result
from teacher.results.study import Study
from teacher.results.summary import summarise
from teacher.search.feasibility import with_baseline
from teacher.search.method import Method
from teacher.search.validation import enter_rivals, validate
from teacher.search.view import Search
from teacher.storage.records import Block, Round, Setup
from teacher.storage.writer import Writer

STEPS = ("survey", "evolve", "verify", "generalize", "validate", "done")


class Engine:
    """Shared by `learn` and `Learner`, which document its arguments.

    `since` is the monotonic time at which the caller began, for the clock of `seconds`.
    """

    def __init__(
        self,
        job: Job,
        *,
        budget: int | None,
        seconds: float | None,
        path: str | PathLike[str] | None,
        method: str | Method,
        start: Any,
        seed: int,
        validation: float,
        width: int,
        since: float,
    ) -> None:
        self.job, self.method = job, as_method(method)
        start = job.problem.start_from if start == () else start
        if budget is None and seconds is None:
            seconds = job.problem.budget_seconds
        with random_state_kept():
            setup = make_setup(
                job.problem, job.subdomains,
                seed=seed, validation=validation, method=self.method, width=width, start=start,
            )  # fmt: skip
        usual = (self.method.own_budget(setup) or 0) * setup.best_of or job.problem.budget
        self.limits = checked_limits(setup, budget, seconds, usual)
        self.is_edited = False  # whether the solver's code differs from that which began the study
        self._blas = ThreadpoolController()
        self._is_torn = False
        self._first_runs = FirstRuns()
        self._error: str | None = None
        self.writer = Writer(None if path is None else Path(path))
        try:
            self._open(setup, since)
        except BaseException:
            self.writer.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.writer.close()

    @property
    def search(self) -> Search:
        return self.ledger.search

    @property
    def allowance(self) -> Allowance:
        self.ledger.tick()
        return Allowance(self.search, self.method.shares(self.search))

    @property
    def study(self) -> Study:
        self.writer.flush()
        with self.writer.database.damage_reported():
            return Study(self.writer.database)

    def tasks(self) -> list[Task]:
        """The current batch's unanswered runs, deciding a new batch if need be. None at the end."""
        if self._is_torn:  # an error cut a decision short; what is stored is still whole
            self.writer.flush()
            self._load(self.search.setup, time.monotonic())
        self._is_torn = True
        self.ledger.release()
        while not self.ledger.pending and (self.search.round.step != "done" or self._extend()):
            self._advance()
        self._is_torn = False
        tasks = list(self.ledger.pending.values())
        if self.ledger.has_result:
            return tasks
        return self._first_runs.probes_first(self.search, tasks)

    def record(self, task_id: int, result: Result) -> None:
        task = self.ledger.pending[task_id]
        self.ledger.record(task_id, result)
        if not self.ledger.has_result:
            self._error = result.error
            if self._first_runs.is_hopeless_after(task, result, self.search.history.calls):
                self._give_up()

    def _open(self, setup: Setup, since: float) -> None:
        database, solver = self.writer.database, solver_digest(self.job.problem)
        if not database.holds_study():
            first = Round(0, self.limits.budget, self.limits.seconds)
            self.ledger = Ledger.begin(self.writer, setup, first, since, solver)
            return
        with database.damage_reported():
            stored = database.setup()
            check_same_study(stored, setup, database.folder)
            self._load(stored, since)
        self.is_edited = database.document("solver") != solver
        if self.is_edited:
            message = f"the solver has been edited since the study in {database.folder} began"
            warnings.warn(message, stacklevel=4)

    def _load(self, setup: Setup, since: float) -> None:
        self.ledger = Ledger.load(self.writer, setup, since)
        unanswered = len(self.ledger.pending) + len(self.ledger.held)
        runs = self.search.history.runs + math.ceil(unanswered / setup.best_of)
        self.limits = resumed_limits(setup, self.search.progress, runs, self.limits)

    def _extend(self) -> bool:
        search = self.search
        further = next_round(search.setup, search.progress, search.history.runs, self.limits)
        search.progress.round = further or search.round
        return further is not None

    def _advance(self) -> None:
        """Open the current step's next batch, or move on to the next step."""
        search, this = self.search, self.search.round
        self.ledger.note_speed()
        search.reseed()
        # One thread is the faster at these sizes, and gives the same sums on any number of cores.
        with self._blas.limit(limits=1):
            blocks = self._decide(self.allowance.runs)
        if blocks:
            self.ledger.open_batch(blocks)
            return
        this.step, this.stage = STEPS[STEPS.index(this.step) + 1], 0
        if this.step == "done":
            self._conclude()

    def _decide(self, runs: int) -> list[Block]:
        """The method: the current step's next batch, or nothing once that step is done."""
        search, method = self.search, self.method
        match search.round.step:
            case "survey":
                return search.survey() or trial(search)
            case "evolve":
                return with_baseline(search, method.evolve(search, runs), runs)
            case "verify":
                return with_baseline(search, method.verify(search, runs), runs)
            case "generalize":
                return method.generalize(search, runs)
            case _:
                enter_rivals(search, self.job.problem)
                return validate(search, runs)

    def _conclude(self) -> None:
        search = self.search
        if search.history.calls and not self.ledger.has_result:
            # A clock that is too short for the solver is no fault in the solver.
            is_out_of_time = search.round.seconds and self._last_error().startswith("timeout:")
            if not is_out_of_time:
                self._give_up()
        self.writer.flush()
        seconds = search.progress.seconds_spent
        summary = summarise(self.writer.database, search.history, search.round, seconds)
        summary.command_line = self.job.problem.how_to_run(search.heuristic(summary.best))
        self.ledger.save(summary=summary.sealed())

    def _last_error(self) -> str:
        """As the solver gave it, if that was in this process: what is stored has no folders."""
        return self._error or self.writer.database.one(
            "SELECT error FROM runs ORDER BY id DESC LIMIT 1"
        )

    def _give_up(self) -> NoReturn:
        runs, error = self.search.history.calls, self._last_error()
        self.writer.clear()
        self.writer.close()
        raise SolverError(f"the first {runs} runs all failed. The last:\n{error}")
