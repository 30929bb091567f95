"""A stopwatch that leaves imports and compilation out of a run's time."""

import contextlib
import importlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

from teacher.evaluation.channel import PAUSED, RESUMED, Channel
from teacher.evaluation.job import Stopwatch


class PausingStopwatch(Stopwatch):
    """Tells a sandbox's supervisor too. Making one hooks it into this process for good."""

    def __init__(self, channel: Channel | None = None) -> None:
        self._channel = channel
        self._depth = 0
        self._uncounted = 0.0
        self._paused_at = 0.0
        self._knows_numba = False
        self._pid_and_thread = _pid_and_thread()
        self._listen_to_imports()
        self._listen_to_numba()

    def now(self) -> float:
        return time.perf_counter() - self._uncounted

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self._change_depth(+1)
        try:
            yield
        finally:
            self._change_depth(-1)

    def _change_depth(self, change: int) -> None:
        if _pid_and_thread() != self._pid_and_thread:
            return  # the solver's own threads and forks must not write to the channel
        self._depth += change
        if (self._depth, change) == (1, +1):
            self._paused_at = time.perf_counter()
            self._tell(PAUSED)
        elif not self._depth:
            self._listen_to_numba()
            self._uncounted += time.perf_counter() - self._paused_at
            self._tell(RESUMED)

    def _tell(self, message: int) -> None:
        if self._channel:
            self._channel.send(message)

    def _listen_to_imports(self) -> None:
        # Unlike `__import__`, this sees every way to import, and only modules that are not loaded.
        machinery = vars(importlib)["_bootstrap"]
        load = machinery._find_and_load_unlocked

        def load_uncounted(*arguments: Any, **keywords: Any) -> Any:
            with self.paused():
                return load(*arguments, **keywords)

        machinery._find_and_load_unlocked = load_uncounted

    def _listen_to_numba(self) -> None:
        events = sys.modules.get("numba.core.event")
        if events and not self._knows_numba:
            self._knows_numba = True
            reactions = {
                "on_start": lambda _, event: self._change_depth(+1),
                "on_end": lambda _, event: self._change_depth(-1),
            }
            # The lock is held both to compile and to load from the cache.
            events.register("numba:compiler_lock", type("Pause", (events.Listener,), reactions)())


def _pid_and_thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()
