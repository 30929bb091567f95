"""Making a batch of runs: in this process, or in sandboxes that joblib's workers supervise."""

import logging
import math
import os
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Self

import joblib
import numpy as np
from joblib.parallel import get_active_backend

from teacher.compiled import fresh_kernels
from teacher.errors import InputError, positive
from teacher.evaluation import serving
from teacher.evaluation.channel import Chunk
from teacher.evaluation.dealing import Dealer, Pace
from teacher.evaluation.job import Job, Task, random_state_kept
from teacher.evaluation.packing import pack
from teacher.evaluation.pool import Pool, Report, run_anywhere
from teacher.outcome import Result
from teacher.sources import Edits

log = logging.getLogger("teacher")

# Long enough to amortise a hand-over, short enough that no worker waits long for the last.
_LOCAL_CHUNK_SECONDS, _REMOTE_CHUNK_SECONDS = 0.05, 0.5


class Workers:
    """Runs a job's tasks. Use it in a `with` block, which leaves no process behind.

    `timeout` is in seconds and `memory` in megabytes, both for each run.
    """

    def __init__(
        self, job: Job, n_jobs: int = -1, timeout: float | None = None, memory: float | None = None
    ) -> None:
        if serving.is_loading:  # or each worker would start workers of its own, without end
            raise InputError(
                "importing the problem's module starts runs; "
                'put that call under `if __name__ == "__main__":`'
            )
        if not isinstance(n_jobs, int | np.integer) or not n_jobs:
            raise InputError(f"n_jobs must be a number of workers or -1 for all, not {n_jobs!r}")
        self._job = job
        self._timeout = None if timeout is None else positive("timeout", timeout)
        self._memory = None if memory is None else positive("memory", memory)
        self._is_here = n_jobs == 1 and timeout is None and memory is None
        if not self._is_here and os.name != "posix":
            raise InputError("workers need Linux, macOS or WSL; here, use n_jobs=1 and no limits")
        self._backend = get_active_backend(prefer="threads")[0]
        self._shares_memory = getattr(self._backend, "supports_sharedmem", False)
        if n_jobs < 0:
            n_jobs = max(1, (joblib.cpu_count() + 1 + n_jobs) // job.problem.threads)
            n_jobs = min(n_jobs, job.problem.parallel_runs or n_jobs)
        self._n_jobs = int(n_jobs)
        self._pace = Pace(_LOCAL_CHUNK_SECONDS if self._shares_memory else _REMOTE_CHUNK_SECONDS)
        self._supervise: Callable[..., list[Result]]
        self._edits = Edits()
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._open(stack)
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._opened.close()

    @property
    def count(self) -> int:
        return 1 if self._is_here else self._backend.effective_n_jobs(self._n_jobs)

    def run(
        self,
        tasks: Sequence[Task],
        report: Report,
        seconds: float = math.inf,
        grace: float = 0.0,
        patience: Callable[[Task], float] | None = None,
    ) -> None:
        """Call `report(task.id, result)` as each run ends, one call at a time.

        No run starts after `seconds`, and a sandbox kills what is still going `grace` later.
        `patience` gives a task's timeout, if the workers have none.
        """
        deadline = time.time() + seconds
        if self._is_here:
            with random_state_kept():
                for task in tasks:
                    if time.time() >= deadline:
                        break
                    report(task.id, self._job.run(task))
            return

        def chunk(tasks: list[Task]) -> Chunk:
            timeout = self._timeout or (max(map(patience, tasks)) if patience else math.inf)
            return Chunk(tasks, timeout, deadline, deadline + grace)

        for file in self._edits.new():
            log.warning("%s was edited; a worker that starts from now on runs the new code.", file)
        with closing(Dealer(tasks, report, self._pace)) as dealer:
            # A chunk may come back unfinished after joblib has seen the end of the others.
            while dealer.has_tasks and time.time() < deadline:
                self._work_through(dealer, map(chunk, dealer.deal(self.count, deadline)))

    def results(self, tasks: Sequence[Task]) -> list[Result]:
        """The tasks' results, in their order."""
        found: dict[int, Result] = {}
        self.run(tasks, found.__setitem__)
        return [found[task.id] for task in tasks]

    def _open(self, stack: ExitStack) -> None:
        if self._is_here:
            stack.enter_context(fresh_kernels())
            return
        recipe = pack(self._job, self._memory)
        if self._shares_memory:
            pool = stack.enter_context(closing(Pool(recipe)))
            pool.warm(self.count)
            self._supervise = pool.run
        elif type(self._backend).__name__ == "DaskDistributedBackend":
            from teacher.evaluation.cluster import Cluster, run_on_worker

            self._backend = stack.enter_context(closing(Cluster(self._backend, recipe)))
            self._supervise = partial(run_on_worker, recipe.key)
        else:
            self._supervise = partial(run_anywhere, recipe)

    def _work_through(self, dealer: Dealer, chunks: Iterable[Chunk]) -> None:
        # Threads report each run as it ends; other workers can only answer whole chunks.
        streams = self._shares_memory
        supervise = partial(self._supervise, report=dealer.take) if streams else self._supervise
        parallel = joblib.Parallel(
            self._n_jobs, self._backend, batch_size=1, return_as="generator_unordered"
        )
        calls = (joblib.delayed(_answered)(supervise, chunk) for chunk in chunks)
        with warnings.catch_warnings(), closing(parallel(calls)) as answers:
            warnings.filterwarnings("ignore", module="joblib")  # of the tasks that an error cancels
            for ids, results in answers:
                for task_id, result in () if streams else zip(ids, results, strict=False):
                    dealer.take(task_id, result)
                dealer.give_back(ids[len(results) :])


def _answered(
    supervise: Callable[[Chunk], list[Result]], chunk: Chunk
) -> tuple[list[int], list[Result]]:
    return [task.id for task in chunk.tasks], supervise(chunk)
