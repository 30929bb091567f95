"""A persistent child process that runs the solver, so that its faults cost one run each."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from teacher.effort import Effort
from teacher.errors import SolverError
from teacher.evaluation import guardian
from teacher.evaluation.channel import ACCEPTED, ENOUGH, PAUSED, Channel, Chunk
from teacher.outcome import Cause, Result, failure

START_UP_SECONDS = 600.0  # for each import, compilation or instance, which a timeout does not count
_SLACK_SECONDS = 0.05  # for a result that was in time to reach us


@dataclass(frozen=True)
class Recipe:
    """How to start a sandbox for one job, on any machine."""

    key: str
    job: bytes = field(compare=False, repr=False)
    search_path: list[str] = field(compare=False)
    environment: dict[str, str] = field(compare=False)
    memory: float | None = None  # megabytes
    rules: Effort = Effort()  # noqa: RUF009


class Sandbox:
    """With nothing to do for `idle_seconds`, it ends by itself."""

    def __init__(self, recipe: Recipe, idle_seconds: float) -> None:
        self._memory, self._rules = recipe.memory, recipe.rules
        self._introduction: tuple[bytes, float] | None = recipe.job, idle_seconds
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        with theirs:
            numbers = map(str, (theirs.fileno(), os.getpid(), round((recipe.memory or 0) * 2**20)))
            self._process = subprocess.Popen(
                [sys.executable, "-P", guardian.__file__, *numbers, *recipe.search_path],
                stdin=subprocess.DEVNULL,
                stdout=2,  # standard output belongs to the caller
                env={**os.environ, **recipe.environment},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, chunk: Chunk) -> Iterator[Result]:
        """Results in the tasks' order. They end early at a fault, or when time is up."""
        if not self._hand_over(chunk):
            return
        for task in chunk.tasks:
            result = self._next_result(chunk)
            if result is None:
                return
            # A job settles its own results, but not those of the runs that it did not survive.
            is_settled = result.status != "failed"
            yield result if is_settled else self._rules.settled(result, task.cap)
            if self._process.returncode is not None:
                return

    def stop(self) -> None:
        """Ask for the end of the solver and all that it started. Safe from any thread."""
        self._process.terminate()

    def close(self) -> None:
        self.stop()
        self._process.wait()
        self._channel.close()

    def _hand_over(self, chunk: Chunk) -> bool:
        introduction, self._introduction = self._introduction, None
        with contextlib.suppress(OSError):  # if it has died, its last words are still to be read
            for message in filter(None, (introduction, chunk)):
                self._channel.send(message, START_UP_SECONDS)
        try:
            reply = self._channel.receive(min(START_UP_SECONDS, chunk.last_end - time.time()))
        except TimeoutError:
            reply = failure("it hung")
        except EOFError:
            reply = self._death(0.0)
        if reply == ACCEPTED:
            return True
        self.close()
        if introduction and reply.cause != Cause.STOPPED and time.time() < chunk.last_end:
            raise SolverError(f"a worker could not load the problem: {reply.error}")
        return False  # it died idle, which is no run's fault

    def _next_result(self, chunk: Chunk) -> Result | None:
        counted, is_paused = 0.0, False
        while True:
            started = time.monotonic()
            allowed = chunk.timeout + _SLACK_SECONDS - counted
            allowed = max(allowed, START_UP_SECONDS) if is_paused else allowed
            left = chunk.last_end - time.time()
            try:
                message = self._channel.receive(min(allowed, left))
            except TimeoutError:
                self.close()
                return _timed_out(chunk.timeout) if allowed <= left else None
            except EOFError:
                return self._death(counted + time.monotonic() - started)
            if isinstance(message, tuple):
                result = Result(*message)
                return result if result.seconds <= chunk.timeout else _timed_out(chunk.timeout)
            if message == ENOUGH:
                return None
            counted += 0 if is_paused else time.monotonic() - started
            is_paused = message == PAUSED

    def _death(self, seconds: float) -> Result:
        try:
            code = self._process.wait(10)
        except subprocess.TimeoutExpired:
            self.close()
            return failure("crash: the solver closed the worker's connection", seconds, Cause.CRASH)
        if code < 0:
            return failure("crash: stopped from outside", seconds, Cause.STOPPED)
        if code == guardian.OUT_OF_MEMORY and self._memory:
            return failure(f"memory: over the limit of {self._memory:g} MB", seconds, Cause.MEMORY)
        ending = f"the solver's process exited with status {code}"
        if code - 128 in set(signal.Signals):
            ending = f"killed by {signal.Signals(code - 128).name}"
        return failure(f"crash: {ending}", seconds, Cause.CRASH)


def _timed_out(timeout: float) -> Result:
    return failure(f"timeout: no result in {timeout:g} s", timeout, Cause.TIMEOUT)
