"""Noticing that a tree of processes has used up its time."""

import math
import os
import time
from typing import NamedTuple

from teacher.processes.tree import CpuMeter

# A tree that gets less of a core than one part in so many is waiting, not computing.
_WORST_CROWDING = 20
_TICK = 0.01  # the system counts CPU time in hundredths
_CORES = os.cpu_count() or 1


class TimeLimits(NamedTuple):
    """In seconds, for a process and its children together."""

    started: float  # by time.monotonic()
    wall: float = math.inf
    cpu: float = math.inf
    cpu_cap: float = math.inf  # a lower limit, which does not shorten the time that it may wait
    cpu_before: float = 0.0  # what the tree had used when it started on this work


class Watch:
    """Measuring a running tree is slow, so this waits until a limit could have been reached."""

    def __init__(self, pid: int, limits: TimeLimits) -> None:
        self.limits, self._meter = limits, CpuMeter(pid)
        self.cpu_seconds = 0.0  # at the latest look
        self._plan_look(limits.started)

    def seconds_to_look(self) -> float:
        return max(0.0, self._next_look - time.monotonic())

    def is_over(self) -> bool:
        if (now := time.monotonic()) < self._next_look:
            return False
        self.cpu_seconds = max(self.cpu_seconds, self._meter.read() - self.limits.cpu_before)
        return self._plan_look(now) <= 0

    def _plan_look(self, now: float) -> float:
        """Gives the seconds that are left."""
        limits = self.limits
        patience = limits.cpu + 1 + _WORST_CROWDING * self.cpu_seconds
        wall_left = limits.started + min(limits.wall, patience) - now
        cpu_left = min(limits.cpu, limits.cpu_cap) - self.cpu_seconds
        gap = max(_TICK, min(cpu_left / _CORES, self._meter.longest_gap))
        self._next_look = now + min(wall_left, gap if cpu_left < math.inf else math.inf)
        return min(wall_left, cpu_left)
