"""Making a batch of runs: in this process, or in sandboxes that joblib's workers supervise."""

import math
import os
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Self

import joblib
import numpy as np
from joblib.parallel import get_active_backend

from teacher.errors import InputError, positive
from teacher.evaluation.job import Job, Task
from teacher.evaluation.packing import pack
from teacher.evaluation.sandbox import Recipe, Sandbox
from teacher.outcome import Result

Report = Callable[[int, Result], None]

# Long enough to amortise a hand-over, short enough that no worker waits long for the last.
_LOCAL_CHUNK_SECONDS, _REMOTE_CHUNK_SECONDS = 0.05, 0.5


class Workers:
    """Runs a job's tasks. Use it in a `with` block, which leaves no process behind.

    `timeout` is in seconds and `memory` in megabytes, both for each run.
    """

    def __init__(
        self, job: Job, n_jobs: int = -1, timeout: float | None = None, memory: float | None = None
    ) -> None:
        if not isinstance(n_jobs, int | np.integer) or not n_jobs:
            raise InputError(f"n_jobs must be a number of workers or -1 for all, not {n_jobs!r}")
        self._job = job
        self._timeout = None if timeout is None else positive("timeout", timeout)
        self._memory = None if memory is None else positive("memory", memory)
        self._is_here = n_jobs == 1 and timeout is None and memory is None
        if not self._is_here and os.name != "posix":
            raise InputError("workers need Linux, macOS or WSL; here, use n_jobs=1 and no limits")
        backend = get_active_backend(prefer="threads")[0]
        self._is_remote = not getattr(backend, "supports_sharedmem", False)
        if n_jobs < 0 and not self._is_remote:
            n_jobs = max(1, (joblib.cpu_count() + 1 + n_jobs) // job.problem.threads)
        self._n_jobs = int(n_jobs)
        self._seconds_a_run = math.inf

    def __enter__(self) -> Self:
        if not self._is_here and not self._is_remote:
            _sandboxes.open(self._recipe, self._n_jobs)
        return self

    def __exit__(self, *error: object) -> None:
        if not self._is_here:
            _sandboxes.close(self._recipe)

    @property
    def count(self) -> int:
        return joblib.effective_n_jobs(self._n_jobs) if self._is_remote else self._n_jobs

    def run(
        self, tasks: Sequence[Task], report: Report, seconds: float = math.inf, grace: float = 0.0
    ) -> None:
        """Call `report(task.id, result)` as each run ends, one call at a time.

        No run starts after `seconds`, and a sandbox kills what is still going `grace` later.
        """
        deadline = time.monotonic() + seconds
        if self._is_here:
            with _random_state_kept():
                for task in tasks:
                    if time.monotonic() >= deadline:
                        break
                    report(task.id, self._job.run(task))
            return
        lock, seconds_spent, runs_made = threading.Lock(), 0.0, 0

        def deliver(task_id: int, result: Result) -> None:
            nonlocal seconds_spent, runs_made
            with lock:
                seconds_spent, runs_made = seconds_spent + result.seconds, runs_made + 1
                self._seconds_a_run = seconds_spent / runs_made
                report(task_id, result)

        # Threads report each run as it ends; remote workers can only answer whole chunks.
        stream = None if self._is_remote else deliver
        parallel = joblib.Parallel(
            self._n_jobs, prefer="threads", batch_size=1, return_as="generator_unordered"
        )
        calls = (
            joblib.delayed(_supervise)(
                self._recipe, chunk, deadline - time.monotonic(), grace, stream
            )
            for chunk in self._chunks(tasks, deadline)
        )
        for answers in parallel(calls):
            for answer in answers:
                deliver(*answer)

    def results(self, tasks: Sequence[Task]) -> list[Result]:
        """The tasks' results, in their order."""
        found: dict[int, Result] = {}
        self.run(tasks, found.__setitem__)
        return [found[task.id] for task in tasks]

    def _chunks(self, tasks: Sequence[Task], deadline: float) -> Iterator[Sequence[Task]]:
        """Shrinking chunks, so that the workers finish together."""
        target = _REMOTE_CHUNK_SECONDS if self._is_remote else _LOCAL_CHUNK_SECONDS
        start, workers = 0, max(1, self.count)
        while start < len(tasks) and time.monotonic() < deadline:
            fair_share = (len(tasks) - start) / (3 * workers)
            size = max(1, int(min(fair_share, target / (self._seconds_a_run + 2e-5))))
            yield tasks[start : start + size]
            start += size

    @cached_property
    def _recipe(self) -> Recipe:
        return pack(self._job, self._timeout, self._memory, self._is_remote)


def _supervise(
    recipe: Recipe, tasks: Sequence[Task], seconds: float, grace: float, stream: Report | None
) -> list[tuple[int, Result]]:
    """The joblib task. It runs no user code, so no solver can hang or kill a joblib worker."""
    deadline = time.monotonic() + seconds
    answers: list[tuple[int, Result]] = []
    done = 0
    while done < len(tasks) and time.monotonic() < deadline:
        with _sandboxes.borrowed(recipe) as sandbox:
            for result in sandbox.run(tasks[done:], deadline - time.monotonic(), grace):
                if _sandboxes.is_closed(recipe):
                    return answers  # it was our own kill, not the run's fault
                if stream:
                    stream(tasks[done].id, result)
                else:
                    answers.append((tasks[done].id, result))
                done += 1
    return answers


class _Sandboxes:
    """This process's sandboxes by job, kept warm between chunks."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._busy: dict[Sandbox, str] = {}
        self._idle: dict[Sandbox, str] = {}
        self._closed: set[str] = set()

    def open(self, recipe: Recipe, count: int) -> None:
        with self._lock:
            self._idle |= {Sandbox(recipe): recipe.key for _ in range(count)}

    @contextmanager
    def borrowed(self, recipe: Recipe) -> Iterator[Sandbox]:
        with self._lock:
            if self.is_closed(recipe):
                raise InterruptedError("the workers were closed")
            self._idle = {box: key for box, key in self._idle.items() if box.is_alive}
            sandbox = next((box for box, key in self._idle.items() if key == recipe.key), None)
            sandbox = sandbox or Sandbox(recipe)
            self._idle.pop(sandbox, None)
            self._busy[sandbox] = recipe.key
        try:
            yield sandbox
        except BaseException:
            sandbox.close()
            raise
        finally:
            with self._lock:
                self._idle[sandbox] = self._busy.pop(sandbox)

    def is_closed(self, recipe: Recipe) -> bool:
        return recipe.key in self._closed

    def close(self, recipe: Recipe) -> None:
        with self._lock:
            self._closed.add(recipe.key)
            ours = [box for box, key in (self._busy | self._idle).items() if key == recipe.key]
            self._idle = {box: key for box, key in self._idle.items() if key != recipe.key}
        for sandbox in ours:
            sandbox.stop()
        for sandbox in ours:
            sandbox.close()


_sandboxes = _Sandboxes()


@contextmanager
def _random_state_kept() -> Iterator[None]:
    """A solver may seed the global generators; its caller should not notice."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
