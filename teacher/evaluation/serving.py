"""Inside a sandbox: take the job, then answer chunks of tasks run by run."""

import builtins
import contextlib
import faulthandler
import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

from teacher.evaluation.job import Stopwatch, describe

# Besides these, a sandbox sends results as tuples, and text if it cannot load the job.
ACCEPTED, PAUSED, RESUMED, OUT_OF_TIME = range(4)


class PausingStopwatch(Stopwatch):
    """Tells the supervisor when the time that passes is not the run's own."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._depth = 0
        self._uncounted = 0.0
        self._paused_at = 0.0
        self._knows_numba = False
        self._pid_and_thread = _pid_and_thread()
        self._import = builtins.__import__

    def now(self) -> float:
        return time.perf_counter() - self._uncounted

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self._change_depth(+1)
        try:
            yield
        finally:
            self._change_depth(-1)

    def pause_for_imports_and_compilation(self) -> None:
        builtins.__import__ = self._timed_import  # type: ignore[assignment]
        self._listen_to_numba()

    def _timed_import(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        if self._depth or name in sys.modules:
            return self._import(name, *arguments, **keywords)
        with self.paused():
            return self._import(name, *arguments, **keywords)

    def _change_depth(self, change: int) -> None:
        if _pid_and_thread() != self._pid_and_thread:
            return  # the solver's own threads and forks must not write to the connection
        self._depth += change
        if (self._depth, change) == (1, +1):
            self._paused_at = time.perf_counter()
            _send(self._connection, PAUSED)
        elif not self._depth:
            self._listen_to_numba()
            self._uncounted += time.perf_counter() - self._paused_at
            _send(self._connection, RESUMED)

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


def serve(connection: Connection) -> None:
    faulthandler.enable()
    try:
        payload, idle_seconds = connection.recv()
        job = pickle.loads(payload)
    except Exception as error:
        with contextlib.suppress(OSError):
            _send(connection, describe(error))
        return
    job.stopwatch = stopwatch = PausingStopwatch(connection)
    stopwatch.pause_for_imports_and_compilation()
    with contextlib.suppress(EOFError, OSError):
        while connection.poll(idle_seconds):
            tasks, seconds_left = connection.recv()
            deadline = time.monotonic() + seconds_left
            _send(connection, ACCEPTED)
            for task in tasks:
                if time.monotonic() >= deadline:
                    _send(connection, OUT_OF_TIME)
                    break
                _send(connection, tuple(job.run(task)))


def _send(connection: Connection, message: Any) -> None:
    connection.send_bytes(pickle.dumps(message))


def _pid_and_thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()
