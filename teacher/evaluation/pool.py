"""One job's sandboxes on one machine, kept warm between chunks."""

import math
import threading
from collections.abc import Callable
from functools import lru_cache

from teacher.evaluation.channel import Chunk
from teacher.evaluation.sandbox import Recipe, Sandbox
from teacher.outcome import Result

Report = Callable[[int, Result], None]

_UNOWNED_IDLE_SECONDS = 10.0


class Pool:
    def __init__(self, recipe: Recipe, idle_seconds: float = math.inf) -> None:
        self._recipe, self._idle_seconds = recipe, idle_seconds
        self._lock = threading.Lock()
        self._all: list[Sandbox] = []
        self._idle: list[Sandbox] = []
        self._is_closed = False

    def warm(self, count: int) -> None:
        """Start sandboxes now, so that they load while the caller does something else."""
        with self._lock:
            self._idle += [self._start() for _ in range(count)]

    def run(self, chunk: Chunk, report: Report | None = None) -> list[Result]:
        """The results of the chunk's first tasks, each also reported as it comes.

        This runs no user code, so no solver can hang or kill the joblib worker that calls it.
        """
        with self._lock:
            if self._is_closed:
                return []
            sandbox = self._idle.pop() if self._idle else self._start()
        results = []
        try:
            for task, result in zip(chunk.tasks, sandbox.run(chunk), strict=False):
                results.append(result)
                if report:
                    report(task.id, result)
        except BaseException:
            sandbox.close()
            raise
        with self._lock:
            if sandbox.is_alive:
                self._idle.append(sandbox)
            else:
                self._all.remove(sandbox)
                sandbox.close()
        return results

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            sandboxes = self._all[:]
        for sandbox in sandboxes:
            sandbox.stop()
        for sandbox in sandboxes:
            sandbox.close()

    def _start(self) -> Sandbox:
        self._all.append(Sandbox(self._recipe, self._idle_seconds))
        return self._all[-1]


def run_anywhere(recipe: Recipe, chunk: Chunk) -> list[Result]:
    """For a backend whose workers cannot be told that a study has begun or ended."""
    return _unowned_pool(recipe).run(chunk)


@lru_cache(maxsize=16)
def _unowned_pool(recipe: Recipe) -> Pool:
    return Pool(recipe, _UNOWNED_IDLE_SECONDS)
