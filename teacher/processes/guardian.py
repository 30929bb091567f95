"""A process that forks a solver's process, holds it to its limits, and cleans up after it.

It runs no user code, so it stays awake whatever the solver does. When the solver's process ends,
the supervisor asks, the supervisor dies or memory runs over, it kills everything below it.

Its exit status is the solver's, or 128 plus the signal that killed the solver. It dies of a signal
itself only if it was stopped from outside, which is no run's fault.
"""

import contextlib
import os
import shutil
import signal
import tempfile
import time
from pathlib import Path

from teacher.processes import tree
from teacher.processes.environment import SCRATCH
from teacher.processes.relay import Relay
from teacher.processes.time_limits import TimeLimits, Watch

OUT_OF_TIME, OUT_OF_MEMORY = 122, 125
_POLL_SECONDS = 0.02


def fork_guarded(supervisor: int, memory: int, descriptor: int) -> Relay:
    """Become a guardian, and return only in its child, which alone keeps the descriptor."""
    relay = Relay()
    guardian = _Guardian(relay, supervisor, memory)
    if not (solver := relay.fork()):
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.set_inheritable(descriptor, False)
        return relay
    os.close(descriptor)
    code = guardian.watch(solver)
    with contextlib.suppress(OSError):
        for folder in Path(tempfile.gettempdir()).glob(f"{os.environ[SCRATCH]}*"):
            shutil.rmtree(folder, ignore_errors=True)
    if code in (-signal.SIGTERM, -signal.SIGKILL):
        time.sleep(0.1)  # a job scheduler signals every process, and our turn may be yet to come
    if guardian.is_stopped:
        os.kill(os.getpid(), signal.SIGKILL)
    os._exit(128 - code if code < 0 else code)


class _Guardian:
    def __init__(self, relay: Relay, supervisor: int, memory: int) -> None:
        self._relay, self._supervisor, self._memory = relay, supervisor, memory
        self._next_weighing = 0.0
        self.is_stopped = False
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "is_stopped", True))

    def watch(self, solver: int) -> int:
        """The solver's exit code, once nothing of it is left."""
        relay, code = self._relay, None
        watch = Watch(solver, relay.limits)
        while code is None and not self.is_stopped and os.getppid() == self._supervisor:
            ended, status = os.waitpid(-1, os.WNOHANG)
            if ended == solver:
                code = os.waitstatus_to_exitcode(status)
            elif ended:
                if ended == relay.copy:
                    relay.forget_copy()
            elif (limits := relay.limits) != watch.limits:
                watch = Watch(solver, limits)
            elif watch.is_over() and self._is_frozen_under(limits, solver):
                self._kill_all(solver)
                if relay.copy:
                    solver = relay.wake_copy()
                else:
                    code = OUT_OF_TIME
            elif self._is_over_memory():
                code = OUT_OF_MEMORY
            else:
                time.sleep(min(_POLL_SECONDS, watch.seconds_to_look()))
        relay.forget_copy()
        self._kill_all(solver)
        return code or 0

    def _is_frozen_under(self, limits: TimeLimits, solver: int) -> bool:
        """If the run has ended just now after all, a kill would hit the next one."""
        os.kill(solver, signal.SIGSTOP)
        is_frozen = os.WIFSTOPPED(os.waitpid(solver, os.WUNTRACED)[1])
        if is_frozen and self._relay.limits != limits:
            os.kill(solver, signal.SIGCONT)
            return False
        return True

    def _members(self) -> list[int]:
        return [pid for pid in tree.descendants(os.getpid()) if pid != self._relay.copy]

    def _is_over_memory(self) -> bool:
        if not self._memory or time.monotonic() < self._next_weighing:
            return False
        started = time.process_time()
        is_over = tree.holds_more_than(self._members(), self._memory)
        # Measuring takes long where there are many processes: keep it to a small share.
        self._next_weighing = time.monotonic() + 10 * (time.process_time() - started)
        return is_over

    def _kill_all(self, group: int) -> None:
        members = self._members()
        tree.kill([-group])
        while members:
            tree.kill(members)
            with contextlib.suppress(ChildProcessError):
                if os.wait()[0] == self._relay.copy:
                    self._relay.forget_copy()
            members = self._members()
