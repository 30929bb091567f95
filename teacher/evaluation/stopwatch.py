"""Timing a run, with imports, compilation and the making of its instance left out."""

import importlib
import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from teacher.processes.tree import own_cpu_seconds

_thread = threading.local()  # its `stopwatch` is the one that this thread has last reset


class Stopwatch:
    """Adds up a run's wall time between pauses and, if asked, its CPU time with its children's."""

    def __init__(self, counts_cpu: bool) -> None:
        self.counts_cpu = counts_cpu
        self._pauses, self._is_running = 0, False
        self.seconds = self.cpu_seconds = 0.0

    def reset(self) -> None:
        _thread.stopwatch, self._pauses = self, 0
        self.seconds = self.cpu_seconds = 0.0

    def start(self, limit: float = math.inf) -> None:
        """Only in a sandbox is the run stopped at the limit."""
        self._is_running, self._limit = True, limit
        self._begin_lap()

    def stop(self) -> None:
        if self._is_running:
            self._is_running = False
            self._end_lap()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.count_pause(+1)
        try:
            yield
        finally:
            self.count_pause(-1)

    def count_pause(self, change: int) -> None:
        """Pauses may be nested. Those of the solver's own threads and forks do not count."""
        if self is not _current():
            return
        self._pauses += change
        if (self._pauses, change) == (1, +1):
            self._pause()
        elif not self._pauses:
            self._resume()

    def _pause(self) -> None:
        if self._is_running:
            self._end_lap()

    def _resume(self) -> None:
        if self._is_running:
            self._begin_lap()

    def _begin_lap(self) -> None:
        if self.counts_cpu:
            self._lap_cpu, self._lap_cpu_from_outside = own_cpu_seconds()
        self._lap_wall = time.perf_counter()

    def _end_lap(self) -> None:
        self.seconds += time.perf_counter() - self._lap_wall
        if self.counts_cpu:
            self.cpu_seconds += max(0.0, own_cpu_seconds()[0] - self._lap_cpu)


@cache
def leave_out_loading() -> None:
    """From now on, imports and numba's compilation pause any run in this process."""
    # Unlike `__import__`, this sees every way to import, and only modules that are not loaded.
    machinery = vars(importlib)["_bootstrap"]
    load = machinery._find_and_load_unlocked

    def load_uncounted(name: str, *arguments: Any, **keywords: Any) -> Any:
        _count_pause(+1)
        try:
            return load(name, *arguments, **keywords)
        finally:
            if name == "numba":
                _listen_to_numba()
            _count_pause(-1)

    machinery._find_and_load_unlocked = load_uncounted
    _listen_to_numba()
    if os.name == "posix":
        os.register_at_fork(after_in_child=lambda: vars(_thread).clear())


def _listen_to_numba() -> None:
    if events := sys.modules.get("numba.core.event"):
        reactions = {"on_start": lambda *_: _count_pause(+1), "on_end": lambda *_: _count_pause(-1)}
        # The lock is held both to compile and to load from the cache.
        events.register("numba:compiler_lock", type("Pause", (events.Listener,), reactions)())


def _count_pause(change: int) -> None:
    if stopwatch := _current():
        stopwatch.count_pause(change)


def _current() -> Stopwatch | None:
    return getattr(_thread, "stopwatch", None)
