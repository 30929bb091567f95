"""One job's sandboxes on one machine, kept warm between chunks."""

import math
import random
import threading
from collections.abc import Callable, Iterator, Sequence

from teacher.evaluation.job import Task
from teacher.evaluation.recipe import Recipe
from teacher.evaluation.sandbox import Sandbox
from teacher.evaluation.sandbox_channel import Chunk
from teacher.outcome import Result


class SandboxPool:
    """It runs no user code, so no solver can hang or kill the joblib worker that uses it."""

    def __init__(self, recipe: Recipe, idle_seconds: float = math.inf) -> None:
        self._recipe, self._idle_seconds = recipe, idle_seconds
        self._lock = threading.Lock()
        self._unused: list[Sandbox] = []
        self._idle: list[Sandbox] = []
        self._busy: list[Sandbox] = []
        self._random = random.Random()
        self._is_closed = False

    def warm(self, count: int) -> None:
        """Start sandboxes now, so that they load while the caller does something else."""
        for _ in range(count):
            self._unused.append(Sandbox(self._recipe, self._idle_seconds))

    def run(
        self,
        tasks: Sequence[Task],
        timeout: float,
        seconds: float,
        on_delay: Callable[[], None] = lambda: None,
    ) -> Iterator[Result]:
        """The results of the first tasks. None but the first starts after `seconds`.

        `on_delay` is called if the next result will take a while, and is sure to be the last.
        """
        with self._lock:
            if self._is_closed:
                return
            is_cold = not self._idle
            sandbox = self._take()
            self._busy.append(sandbox)
        if is_cold:
            tasks = tasks[:1]
            on_delay()
        try:
            for result in sandbox.run(Chunk(tasks, timeout, seconds), on_delay):
                if not self._is_closed:  # a worker that leaves stops its runs, which go elsewhere
                    yield result
        except BaseException:
            sandbox.close()
            raise
        finally:
            with self._lock:
                self._busy.remove(sandbox)
                if is_alive := sandbox.is_alive:
                    self._idle.append(sandbox)
            if not is_alive:
                sandbox.close()

    def interrupt(self) -> None:
        """End the runs that are going."""
        with self._lock:
            for sandbox in self._busy:
                sandbox.stop()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            sandboxes = self._unused + self._idle + self._busy
        for sandbox in sandboxes:
            sandbox.stop()
        for sandbox in sandboxes:
            sandbox.close()

    def _take(self) -> Sandbox:
        if self._idle:  # by lot, or the first of two timed rivals would always get the same one
            return self._idle.pop(self._random.randrange(len(self._idle)))
        return self._unused.pop() if self._unused else Sandbox(self._recipe, self._idle_seconds)
