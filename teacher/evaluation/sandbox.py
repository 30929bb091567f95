"""A persistent child process that runs the solver, so that its faults cost one run each."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from teacher.errors import SolverError
from teacher.evaluation import sandbox_main
from teacher.evaluation.recipe import Recipe
from teacher.evaluation.sandbox_channel import ACCEPTED, CUT_OFF, ENOUGH, PAUSED, Channel, Chunk
from teacher.outcome import Cause, Result, failure
from teacher.processes import guardian, tree

START_UP_SECONDS = 600.0  # for each import, compilation or instance, which a timeout does not count
_SLACK_SECONDS = 0.05  # for a result that was in time to reach us


class Sandbox:
    """With nothing to do for `idle_seconds`, it ends by itself."""

    def __init__(self, recipe: Recipe, idle_seconds: float) -> None:
        self._memory, self._rules = recipe.memory, recipe.rules
        self._introduction: tuple[bytes, float] | None = recipe.job, idle_seconds
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        with theirs:
            numbers = map(str, (theirs.fileno(), os.getpid(), round((recipe.memory or 0) * 2**20)))
            self._process = tree.start(
                [sys.executable, "-P", sandbox_main.__file__, *numbers, *recipe.search_path],
                stdout=2,  # standard output belongs to the caller
                env=recipe.environment(),
                pass_fds=[theirs.fileno()],
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, chunk: Chunk, on_delay: Callable[[], None]) -> Iterator[Result]:
        """Results in the tasks' order. They end early at a fault, or when time is up.

        `on_delay` is called if time is up during a run, whose result is then sure to be the last.
        """
        if not self._hand_over(chunk):
            return
        last_start = time.monotonic() + chunk.seconds
        for task in chunk.tasks:
            answer = self._next_answer(chunk.timeout, last_start, on_delay)
            if answer is None:
                return
            if isinstance(answer, Result):  # the run did not live to give its own
                yield self._rules.settled(answer, task.cap)
                return
            result = Result(*answer)
            if result.seconds > chunk.timeout:
                result = self._rules.settled(_timed_out(chunk.timeout), task.cap)
            yield result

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
            reply = self._channel.receive(START_UP_SECONDS)
        except TimeoutError:
            reply = failure("it hung")
        except EOFError:
            reply = self._death(0.0)
        if reply == ACCEPTED:
            return True
        self.close()
        if introduction and reply.cause != Cause.STOPPED:
            raise SolverError(f"a worker could not load the problem: {reply.error}")
        return False  # it died idle, which is no run's fault

    def _next_answer(
        self, timeout: float, last_start: float, on_delay: Callable[[], None]
    ) -> tuple[Any, ...] | None:
        """The sandbox's own result as a plain tuple, or a Result that says how it was ended."""
        counted, is_paused = 0.0, False
        while True:
            started = time.monotonic()
            allowed = timeout + _SLACK_SECONDS - counted
            allowed = max(allowed, START_UP_SECONDS) if is_paused else allowed
            if last_start < started + allowed and self._channel.is_silent_until(last_start):
                on_delay()
            try:
                message = self._channel.receive(started + allowed - time.monotonic())
            except TimeoutError:
                self.close()
                return _timed_out(timeout)
            except EOFError:
                return self._death(counted + time.monotonic() - started)
            if isinstance(message, tuple):
                return message
            if message == ENOUGH:
                return None
            counted += 0 if is_paused else time.monotonic() - started
            if message == CUT_OFF:
                return _cut_off(counted)
            is_paused = message == PAUSED

    def _death(self, seconds: float) -> Result:
        try:
            code = self._process.wait(10)
        except subprocess.TimeoutExpired:
            self.close()
            return failure("crash: the solver closed the worker's connection", seconds, Cause.CRASH)
        if code < 0:
            return failure("crash: stopped from outside", seconds, Cause.STOPPED)
        if code == guardian.OUT_OF_TIME and self._rules.is_clock and self._rules.cutoff:
            return _cut_off(seconds)
        if code == guardian.OUT_OF_MEMORY and self._memory:
            return failure(f"memory: over the limit of {self._memory:g} MB", seconds, Cause.MEMORY)
        ending = f"the solver's process exited with status {code}"
        if code - 128 in set(signal.Signals):
            ending = f"killed by {signal.Signals(code - 128).name}"
        return failure(f"crash: {ending}", seconds, Cause.CRASH)


def _cut_off(seconds: float) -> Result:
    return Result("censored", None, seconds=seconds)


def _timed_out(timeout: float) -> Result:
    return failure(f"timeout: no result in {timeout:g} s", timeout, Cause.TIMEOUT)
