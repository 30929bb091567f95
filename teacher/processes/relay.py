"""Stopping a process at a time limit without losing what it has loaded and compiled.

Only a kill stops native code, and a new Python process takes a second or more to warm up. So the
process keeps a sleeping copy of itself, which its guardian wakes to go on in its place.
"""

import contextlib
import ctypes
import mmap
import os
import signal
import sys

import psutil

from teacher.processes import tree
from teacher.processes.time_limits import TimeLimits

NO_LIMITS = TimeLimits(started=0.0)
_DIE_WITH_PARENT, _ADOPT_ORPHANS = 1, 36  # Linux's PR_SET_PDEATHSIG and PR_SET_CHILD_SUBREAPER


class Relay:
    """What a guardian shares with the process that it forks. The guardian makes it."""

    def __init__(self) -> None:
        _prctl(_ADOPT_ORPHANS, 1)
        # The copy's id, and then the limits.
        self._shared = (ctypes.c_double * (1 + len(NO_LIMITS))).from_buffer(mmap.mmap(-1, 64))
        self._sleeping_end, self._waking_end = os.pipe()
        self.limits = NO_LIMITS

    @property
    def limits(self) -> TimeLimits:
        """Those of the work in hand, which the guardian enforces."""
        return TimeLimits(*self._shared[1:])

    @limits.setter
    def limits(self, limits: TimeLimits) -> None:
        self._shared[1:] = list(limits)

    @property
    def copy(self) -> int:
        """The id of the sleeping copy, or 0."""
        return int(self._shared[0])

    def forget_copy(self) -> None:
        self._shared[0] = 0

    def fork(self) -> int:
        """Start the first process."""
        if not (pid := os.fork()):
            os.close(self._waking_end)
            os.setpgid(0, 0)  # a solver that signals its own group must not hit the guardian
            _prctl(_DIE_WITH_PARENT, signal.SIGKILL)
        return pid

    def wake_copy(self) -> int:
        copy = self.copy
        self.forget_copy()
        self.limits = NO_LIMITS
        os.write(self._waking_end, b".")
        return copy

    def renew_copy(self) -> bool:
        """Leave a copy of this process as it is now. In the copy, return True once it is woken."""
        is_whole = psutil.Process().num_threads() == 1 and not tree.descendants(os.getpid())
        if sys.platform != "linux" or not is_whole:  # a copy would lack threads and children
            return False
        tree.kill(filter(None, [self.copy]))
        self.forget_copy()
        with contextlib.suppress(OSError):  # without a copy, a stop only takes longer
            if not (between := os.fork()):
                return self._sleep_as_orphan()
            os.waitpid(between, 0)
        return False

    def _sleep_as_orphan(self) -> bool:
        """The guardian adopts it, so the solver never meets a child that is not its own."""
        with contextlib.suppress(OSError):
            if copy := os.fork():
                os.setpgid(copy, copy)
                self._shared[0] = copy
            elif os.read(self._sleeping_end, 1):  # or the guardian has died
                _prctl(_DIE_WITH_PARENT, signal.SIGKILL)
                return True
        os._exit(0)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value)
