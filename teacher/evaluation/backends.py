"""The ways in which joblib's workers take tasks from a queue and run them in sandboxes."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from functools import lru_cache, partial
from typing import Any

import joblib
from joblib.parallel import BatchedCalls

from teacher.evaluation.job import Task
from teacher.evaluation.recipe import Recipe
from teacher.evaluation.sandbox_pool import SandboxPool
from teacher.evaluation.task_queue import Lease, TaskQueue
from teacher.outcome import Result

_UNOWNED_IDLE_SECONDS = 10.0


class Backend(ABC):
    """Keeps `count` workers busy with the tasks of its queue, whatever the caller is doing."""

    chunk_seconds = 0.25  # a hand-over between machines takes some milliseconds

    def __init__(self, backend: Any, count: int, timeout: Callable[[Sequence[Task]], float]):
        self.count = count
        self.queue = TaskQueue(self.chunk_seconds)
        self.queue.resize(count)
        self._backend, self._timeout = backend, timeout
        self._window = 2 * self.chunk_seconds  # the rest of a chunk that proves slow goes back

    @abstractmethod
    def open(self, recipe: Recipe, stack: ExitStack) -> None:
        """Start work. Closing the stack ends the runs that are going, and every sandbox."""

    @abstractmethod
    def interrupt(self) -> None:
        """End the runs that are going."""

    @abstractmethod
    def _send(self, lease: Lease, tasks: list[Task], timeout: float) -> None:
        """Have a worker's pool run the tasks, and `_receive` called with its answer."""

    def _start_feeding(self, stack: ExitStack) -> None:
        threading.Thread(target=self._feed, daemon=True).start()
        stack.enter_context(closing(self.queue))

    def _feed(self) -> None:
        while taken := self.queue.take():
            lease, tasks = taken
            try:
                self._send(lease, tasks, self._timeout(tasks))
            except BaseException as error:
                self.queue.release(lease, error)

    def _receive(self, lease: Lease, results: Callable[[], Iterable[Result]]) -> None:
        try:
            for result in results():
                self.queue.report(lease, result)
        except BaseException as error:
            self.queue.release(lease, error)
        else:
            self.queue.release(lease)


class Threads(Backend):
    """A thread for each sandbox, which reports each run as it ends."""

    chunk_seconds = 0.01

    def open(self, recipe: Recipe, stack: ExitStack) -> None:
        self._pool = SandboxPool(recipe)
        # With one job, joblib would use the caller's thread.
        parallel = joblib.Parallel(self.count + 1, "threading", return_as="generator")
        threads = parallel(joblib.delayed(self._feed)() for _ in range(self.count))
        stack.callback(list, threads)
        stack.enter_context(closing(self._pool))
        stack.enter_context(closing(self.queue))
        self._pool.warm(self.count)

    def interrupt(self) -> None:
        self._pool.interrupt()

    def _send(self, lease: Lease, tasks: list[Task], timeout: float) -> None:
        on_delay = partial(self.queue.keep_first, lease)
        self._receive(lease, lambda: self._pool.run(tasks, timeout, self._window, on_delay))


class Processes(Backend):
    """Loky, or any other backend whose workers cannot be told that a study has begun or ended."""

    def open(self, recipe: Recipe, stack: ExitStack) -> None:
        self._recipe = recipe
        stack.enter_context(joblib.Parallel(self.count, self._backend))  # which configures it
        self._backend.start_call()
        stack.callback(self._backend.stop_call)
        stack.callback(self._backend.abort_everything, ensure_ready=False)
        self._sending = threading.Lock()
        self._start_feeding(stack)

    def interrupt(self) -> None:
        with self._sending:
            self._backend.abort_everything(ensure_ready=True)

    def _send(self, lease: Lease, tasks: list[Task], timeout: float) -> None:
        def receive(answer: Any) -> None:
            self._receive(lease, lambda: self._backend.retrieve_result_callback(answer)[0])

        call = joblib.delayed(_run_unowned)(self._recipe, tasks, timeout, self._window)
        with self._sending:
            self._backend.submit(BatchedCalls([call], self._backend.get_nested_backend()), receive)


def _run_unowned(recipe: Recipe, *chunk: Any) -> list[Result]:
    return list(_unowned_pool(recipe).run(*chunk))


@lru_cache(maxsize=16)
def _unowned_pool(recipe: Recipe) -> SandboxPool:
    return SandboxPool(recipe, _UNOWNED_IDLE_SECONDS)
