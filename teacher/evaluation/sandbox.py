"""A persistent child process that runs the solver, so that its faults cost one run each."""

import contextlib
import os
import pickle
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import Any

from teacher.errors import SolverError
from teacher.evaluation import guardian
from teacher.evaluation.job import Task
from teacher.evaluation.serving import ACCEPTED, OUT_OF_TIME, PAUSED, RESUMED
from teacher.outcome import Result, failure

START_UP_SECONDS = 600.0  # for each import, compilation or instance, which a timeout does not count
_LONGEST_WAIT = 3600.0


@dataclass(frozen=True)
class Recipe:
    """How to start a sandbox for one job, on any machine."""

    key: str
    job: bytes
    search_path: list[str]
    environment: dict[str, str]
    timeout: float | None
    memory: float | None  # megabytes
    idle_seconds: float | None  # after which a sandbox that nobody closed ends by itself


class Sandbox:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._connection, theirs = Pipe()
        limit = round((recipe.memory or 0) * 2**20)
        with theirs:
            arguments = map(str, (theirs.fileno(), os.getpid(), limit))
            self._process = subprocess.Popen(
                [sys.executable, "-P", guardian.__file__, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=2,  # standard output belongs to the caller
                env={**os.environ, **recipe.environment},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._poller = select.poll()
        self._poller.register(self._connection, select.POLLIN)
        self._is_new = True

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, tasks: Sequence[Task], seconds: float, grace: float) -> Iterator[Result]:
        """Results in the tasks' order. They end early at a fault, or when the seconds are up.

        A run still going `grace` seconds after that is killed, and has no result.
        """
        give_up = time.monotonic() + seconds + grace
        if not self._hand_over(tasks, seconds, give_up):
            return
        for _ in tasks:
            result = self._next_result(give_up)
            if result is None:
                return
            yield result
            if self._process.returncode is not None:
                return

    def stop(self) -> None:
        """Ask for the end of the solver and all that it started. Safe from any thread."""
        self._process.terminate()

    def close(self) -> None:
        self.stop()
        self._process.wait()

    def _hand_over(self, tasks: Sequence[Task], seconds: float, give_up: float) -> bool:
        is_new, self._is_new = self._is_new, False
        with contextlib.suppress(OSError):  # if it has died, its last words are still to be read
            if is_new:
                self._connection.send(self._recipe.search_path)
                self._connection.send((self._recipe.job, self._recipe.idle_seconds))
            self._connection.send((tasks, seconds))
        try:
            reply = self._receive(min(give_up, time.monotonic() + START_UP_SECONDS))
        except EOFError:
            reply = self._cause_of_death()
        if reply == ACCEPTED:
            return True
        self.close()
        if is_new and time.monotonic() < give_up:
            raise SolverError(f"a worker could not load the problem: {reply or 'it hung'}")
        return False  # it died idle, which is no run's fault

    def _next_result(self, give_up: float) -> Result | None:
        allowed = self._recipe.timeout or float("inf")
        counted, is_paused = 0.0, False
        while True:
            started = time.monotonic()
            limit = max(START_UP_SECONDS, allowed) if is_paused else allowed - counted
            try:
                message = self._receive(min(started + limit, give_up))
            except EOFError:
                return failure(self._cause_of_death(), counted + time.monotonic() - started)
            if isinstance(message, tuple):
                return Result(*message)
            if message == OUT_OF_TIME:
                return None
            if message is None:
                self.close()
                is_late = started + limit <= give_up
                return failure(f"timeout: no result in {allowed:g} s", allowed) if is_late else None
            counted += 0 if is_paused else time.monotonic() - started
            is_paused = {PAUSED: True, RESUMED: False}[message]

    def _receive(self, deadline: float) -> Any:
        """The next message, or None if there is none by the deadline."""
        while not self._poller.poll(1000 * min(max(deadline - time.monotonic(), 0), _LONGEST_WAIT)):
            if time.monotonic() >= deadline:
                return None
        try:
            return pickle.loads(self._connection.recv_bytes())
        except OSError:
            raise EOFError from None

    def _cause_of_death(self) -> str:
        code = self._process.wait()
        if code == guardian.OUT_OF_MEMORY and self._recipe.memory:
            return f"memory: over the limit of {self._recipe.memory:g} MB"
        if (number := -code if code < 0 else code - 128) in set(signal.Signals):
            return f"crash: killed by {signal.Signals(number).name}"
        return f"crash: the solver's process exited with status {code}"
