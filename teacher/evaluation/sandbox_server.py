"""Inside a sandbox: take the job, then answer chunks of tasks run by run."""

import contextlib
import faulthandler
import math
import os
import pickle
import socket
import sys
import time

from teacher.evaluation.job import Job, describe
from teacher.evaluation.sandbox_channel import (
    ACCEPTED,
    CUT_OFF,
    ENOUGH,
    PAUSED,
    RESUMED,
    Channel,
    Chunk,
)
from teacher.evaluation.stopwatch import Stopwatch, leave_out_loading
from teacher.outcome import failure
from teacher.processes.guardian import OUT_OF_MEMORY
from teacher.processes.relay import NO_LIMITS, Relay
from teacher.processes.time_limits import TimeLimits

_WORTH_A_COPY_SECONDS = 0.1  # of loading, which a process that is stopped at a cap would lose

is_loading: bool = False  # whether this process is a sandbox that is importing the problem


def serve(end: socket.socket, memory: int, relay: Relay) -> None:
    faulthandler.enable()
    channel = Channel(end)
    with contextlib.suppress(EOFError, OSError), end:
        payload, idle_seconds = channel.receive()
        chunk = channel.receive()
        try:
            job = _load(payload)
        except (Exception, SystemExit) as error:
            channel.send(failure(describe(error)))
            return
        del payload
        leave_out_loading()
        server = _Server(job, channel, memory, relay)
        while True:
            server.answer(chunk)
            chunk = channel.receive(idle_seconds)


class _Server:
    def __init__(self, job: Job, channel: Channel, memory: int, relay: Relay) -> None:
        self._job, self._channel, self._memory, self._relay = job, channel, memory, relay
        job.stopwatch = self._stopwatch = _GuardedStopwatch(job, channel, relay)
        self._runs = self._runs_at_copy = 0

    def answer(self, chunk: Chunk) -> None:
        last_start = time.monotonic() + chunk.seconds  # never later than the supervisor's
        self._channel.send(ACCEPTED)
        for number, task in enumerate(chunk.tasks):
            if number and time.monotonic() >= last_start:
                self._channel.send(ENOUGH)
                return
            if self._wants_a_copy() and self._relay.renew_copy():
                self._channel.send(CUT_OFF)  # this is the copy, and some later run was stopped
                return
            result = self._job.run(task)
            self._runs += 1
            if self._memory and _peak_bytes() > self._memory:
                os._exit(OUT_OF_MEMORY)  # the guardian would miss a brief peak, or blame the next
            self._channel.send(tuple(result))

    def _wants_a_copy(self) -> bool:
        """A solver fills caches of its own too, mostly in its first runs."""
        if not self._job.is_stopped_at_cap:
            return False
        is_warmer = self._runs > 2 * self._runs_at_copy
        is_warmer |= self._stopwatch.paused_seconds > _WORTH_A_COPY_SECONDS
        if is_warmer:
            self._runs_at_copy, self._stopwatch.paused_seconds = self._runs, 0.0
        return is_warmer or not self._relay.copy


class _GuardedStopwatch(Stopwatch):
    """Tells the supervisor of its pauses, and the guardian when to stop a run."""

    def __init__(self, job: Job, channel: Channel, relay: Relay) -> None:
        super().__init__(job.stopwatch.counts_cpu)
        self._channel, self._relay, self._cutoff = channel, relay, job.rules.cap(math.inf)
        self.paused_seconds = self._paused_at = 0.0

    def _pause(self) -> None:
        super()._pause()
        self._paused_at = time.perf_counter()
        self._channel.send(PAUSED)

    def _resume(self) -> None:
        self._channel.send(RESUMED)
        self.paused_seconds += time.perf_counter() - self._paused_at
        super()._resume()

    def _begin_lap(self) -> None:
        super()._begin_lap()
        if self._limit == math.inf:
            return
        started = time.monotonic() - self.seconds
        if self.counts_cpu:
            most = max(self._cutoff, self._limit)
            before = self._lap_cpu_from_outside - self.cpu_seconds
            self._relay.limits = TimeLimits(started, math.inf, most, self._limit, before)
        else:
            self._relay.limits = TimeLimits(started, wall=self._limit)

    def _end_lap(self) -> None:
        if self._limit < math.inf:
            self._relay.limits = NO_LIMITS
        super()._end_lap()


def _load(payload: bytes) -> Job:
    global is_loading
    is_loading = True
    job = pickle.loads(payload)
    is_loading = False
    return job


def _peak_bytes() -> int:
    import resource  # Windows has none, and must be able to import this module

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
