"""A stream of runs: in this process, or in sandboxes that joblib's workers supervise."""

import logging
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Self

import joblib
import numpy as np
from joblib.parallel import get_active_backend

from teacher.compiled import fresh_kernels
from teacher.errors import InputError, positive
from teacher.evaluation import sandbox_server
from teacher.evaluation.backends import Backend, Processes, Threads
from teacher.evaluation.job import Job, Task, random_state_kept
from teacher.evaluation.overdue import overdue_runs_reported
from teacher.evaluation.recipe import pack
from teacher.outcome import Result
from teacher.sources import Edits

log = logging.getLogger("teacher")

_SECONDS_HERE = 0.005  # of runs in this process, before the caller gets their results
# While the caller thinks, a supervisor waits this long for the GIL, several times for each run.
_SWITCH_SECONDS = 2e-4


class Workers:
    """Runs a job's tasks in the order given. Leaving its `with` block kills what is still going.

    `timeout` is in seconds and `memory` in megabytes, both for each run. With no `timeout`,
    `patience` may give one for each task; it is called from another thread, as the task starts.
    """

    def __init__(
        self, job: Job, n_jobs: int = -1, timeout: float | None = None, memory: float | None = None
    ) -> None:
        if sandbox_server.is_loading:  # or each worker would start workers of its own, without end
            raise InputError(
                "importing the problem's module starts runs; "
                'put that call under `if __name__ == "__main__":`'
            )
        if not isinstance(n_jobs, int | np.integer) or not n_jobs:
            raise InputError(f"n_jobs must be a number of workers or -1 for all, not {n_jobs!r}")
        self._job = job
        self._timeout = None if timeout is None else positive("timeout", timeout)
        self._memory = None if memory is None else positive("memory", memory)
        self._is_here = n_jobs == 1 and timeout is None and memory is None and not job.needs_sandbox
        if not self._is_here and os.name != "posix":
            raise InputError("workers need Linux, macOS or WSL; here, use n_jobs=1 and no limits")
        if n_jobs < 0:
            n_jobs = max(1, (joblib.cpu_count() + 1 + n_jobs) // job.problem.threads)
            n_jobs = min(n_jobs, job.problem.parallel_runs or n_jobs)
        self.patience: Callable[[Task], float] | None = None
        self._backend = self._active_backend(int(n_jobs))
        self._queue = self._backend.queue
        self._edits = Edits()
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._is_here:
                stack.enter_context(fresh_kernels())
            else:
                stack.callback(sys.setswitchinterval, sys.getswitchinterval())
                sys.setswitchinterval(_SWITCH_SECONDS)
                self._backend.open(pack(self._job, self._memory), stack)
            if self._timeout is None:
                stack.enter_context(overdue_runs_reported(self._queue, self._job))
            self._opened = stack.pop_all()
        return self

    def __exit__(self, raised: object, *details: object) -> None:
        self._opened.close()
        if not raised and isinstance(self._queue.error, KeyboardInterrupt):
            raise self._queue.error  # it waited behind results, and must not be lost

    @property
    def count(self) -> int:
        """The workers that there are now, or 1 while a cluster has none."""
        return max(1, self._backend.count)

    @property
    def outstanding(self) -> int:
        """The tasks that were submitted, and neither collected nor taken back."""
        return self._queue.outstanding

    def submit(self, tasks: Iterable[Task]) -> None:
        """Queue the tasks behind the earlier ones, and return at once."""
        for file in () if self._is_here else self._edits.new():
            log.warning("%s was edited; a worker that starts from now on runs the new code.", file)
        self._queue.put(tasks)

    def collect(self, until: float = math.inf) -> list[tuple[int, Result]]:
        """The ids and results of the runs that have ended.

        It waits for one, unless none is outstanding or `time.monotonic()` reaches `until`. An error
        of the workers, or Ctrl-C in a run, is raised once the results before it are collected.
        """
        if self._is_here and not self._queue.has_news:
            self._run_here(until)
        return self._queue.collect(until)

    def withdraw(self) -> list[int]:
        """Take back the tasks that no worker has yet, and give their ids."""
        return self._queue.withdraw()

    def cancel(self) -> None:
        """Forget all that is outstanding, and kill the runs that are going."""
        is_running = self._queue.oldest() is not None
        self._queue.clear()
        if is_running:
            self._backend.interrupt()

    def as_completed(
        self, tasks: Iterable[Task], seconds: float = math.inf, grace: float = 0.0
    ) -> Iterator[tuple[int, Result]]:
        """A whole batch, on workers that have nothing else outstanding.

        Tasks are withdrawn after `seconds`, and what is still going `grace` later is cancelled.
        """
        deadline = time.monotonic() + seconds
        self.submit(tasks if seconds > 0 else ())
        for until in deadline, deadline + grace:
            while ended := self.collect(until):
                yield from ended
                if time.monotonic() >= until:
                    break
            self.withdraw()
        self.cancel()

    def results(self, tasks: Sequence[Task]) -> list[Result]:
        """The tasks' results, in their order."""
        found = dict(self.as_completed(tasks))
        return [found[task.id] for task in tasks]

    def _active_backend(self, n_jobs: int) -> Backend:
        backend = get_active_backend(prefer="threads")[0]
        if not self._is_here and type(backend).__name__ == "DaskDistributedBackend":
            from teacher.evaluation.dask_backend import Dask

            return Dask(backend, self._timeout_of)
        count = 1 if self._is_here else backend.effective_n_jobs(n_jobs)
        is_local = count == 1 or getattr(backend, "supports_sharedmem", False)
        return (Threads if is_local else Processes)(backend, count, self._timeout_of)

    def _timeout_of(self, tasks: Sequence[Task]) -> float:
        patience = self.patience
        return self._timeout or (max(map(patience, tasks)) if patience else math.inf)

    def _run_here(self, until: float) -> None:
        now = time.monotonic()
        if now >= until or not (taken := self._queue.take(wait=False)):
            return
        until, (lease, tasks) = min(until, now + _SECONDS_HERE), taken
        try:
            with random_state_kept():
                for task in tasks:
                    self._queue.report(lease, self._job.run(task))
                    if time.monotonic() >= until:
                        break
        except BaseException as error:
            self._queue.fail(error)
        finally:
            self._queue.release(lease)
