"""Running one program to its end or to a limit, with no shell."""

import contextlib
import math
import os
import selectors
import shlex
import signal
import subprocess
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

MAX_OUTPUT_BYTES = 256 * 2**20
_KEPT_BYTES = 4 * 2**20  # of the start of a stream, and as many of its end
_SHOWN_CHARACTERS = 1000
_POLL, _LONGEST_WAIT = 0.005, 3600.0
# A program that gets less of a core than one part in so many is waiting, not computing.
_WORST_CROWDING = 20


class Launch(NamedTuple):
    """What to run, where, and for how many seconds at most."""

    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str] | None = None  # added to ours
    cpu_limit: float = math.inf  # for the program and its children together
    wall_limit: float = math.inf
    cpu_cap: float = math.inf  # a lower limit, which does not shorten the time that it may wait

    @property
    def most_cpu(self) -> float:
        return min(self.cpu_limit, self.cpu_cap)

    def __str__(self) -> str:
        settings = (f"{name}={shlex.quote(v)}" for name, v in (self.environment or {}).items())
        return " ".join([*settings, shlex.join(self.arguments)])


class Ended(NamedTuple):
    """What a program did. `code` is its exit code, or minus the signal that killed it."""

    launch: Launch
    code: int
    output: str
    errors: str
    cpu_seconds: float
    wall_seconds: float
    is_cut_off: bool  # whether it reached a limit on its time, stopped by us or not
    is_flooding: bool  # whether it was stopped for printing too much

    @property
    def ending(self) -> str:
        if self.is_cut_off:
            return "the program reached its time limit"
        if self.code < 0:
            return f"the program was killed by signal {-self.code} ({signal.strsignal(-self.code)})"
        return f"the program exited with code {self.code}"

    def transcript(self, lines: int = 12) -> str:
        """The command and the end of what it printed."""
        parts = [f"command: {str(self.launch)[: 20 * _SHOWN_CHARACTERS]}"]
        for name, text in (("standard output", self.output), ("standard error", self.errors)):
            shown = text.rstrip()[-_SHOWN_CHARACTERS:].splitlines()[-lines:]
            parts += [
                f"{name}{' ends with' if shown else ' is empty'}",
                *(f"  | {s}" for s in shown),
            ]
        return "\n".join(parts)


def run(launch: Launch) -> Ended:
    """Nothing in the program's process group outlives the call. OSError if it cannot start."""
    started = time.monotonic()
    process = subprocess.Popen(
        launch.arguments,
        cwd=launch.folder,
        env={**os.environ, **launch.environment} if launch.environment else None,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    )
    with process, contextlib.closing(_Printed(process)) as printed:
        limits, reaped = _Limits(launch, process.pid, started), 0
        try:
            # Its output cannot tell that it has ended: it may close that, or a child keep it open.
            while not (reaped or printed.is_flooding or limits.are_reached()):
                printed.read(limits.seconds_to_look())
                reaped, status, usage = os.wait4(process.pid, os.WNOHANG)
        finally:
            wall_seconds = time.monotonic() - started
            _kill(process.pid, is_running=not reaped)
        if not reaped:
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        while not printed.is_flooding and printed.read(0):
            pass
    cpu_seconds = max(usage.ru_utime + usage.ru_stime, limits.cpu_seconds)
    is_late = cpu_seconds >= launch.most_cpu or wall_seconds >= launch.wall_limit
    is_cut_off = is_late or not (reaped or printed.is_flooding)
    return Ended(
        launch, process.returncode, printed.text(0), printed.text(1), cpu_seconds, wall_seconds,
        is_cut_off, printed.is_flooding,
    )  # fmt: skip


class _Printed:
    """The start and the end of standard output and of standard error."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._selector = selectors.PollSelector()
        self._kept, self._total = (bytearray(), bytearray()), 0
        for pipe, kept in zip((process.stdout, process.stderr), self._kept, strict=True):
            assert pipe
            self._selector.register(pipe, selectors.EVENT_READ, kept)
        self._end: int | None = None  # readable once the program has ended
        with contextlib.suppress(AttributeError, OSError):  # only Linux from 5.3 has it
            self._end = os.pidfd_open(process.pid)
            self._selector.register(self._end, selectors.EVENT_READ)

    @property
    def is_flooding(self) -> bool:
        return self._total > MAX_OUTPUT_BYTES

    def read(self, seconds: float) -> bool:
        """Wait at most so long for output or the program's end. True if a stream had news."""
        ready = self._selector.select(min(seconds, _POLL if self._end is None else _LONGEST_WAIT))
        streams = [key for key, _ in ready if key.fd != self._end]
        for key in streams:
            if not (chunk := os.read(key.fd, 2**16)):
                self._selector.unregister(key.fileobj)
            self._total += len(chunk)
            key.data.extend(chunk)
            if len(key.data) > 3 * _KEPT_BYTES:
                key.data[_KEPT_BYTES:-_KEPT_BYTES] = b"[...]\n[...]"
        return bool(streams)

    def close(self) -> None:
        if self._end is not None:
            os.close(self._end)

    def text(self, stream: int) -> str:
        return self._kept[stream].decode(errors="replace").replace("\r\n", "\n")


class _Limits:
    """Measuring a running program is slow, so this waits until a limit could have been reached."""

    def __init__(self, launch: Launch, pid: int, started: float) -> None:
        self._launch, self._pid, self._started = launch, pid, started
        self._next_look = started + min(launch.most_cpu, launch.wall_limit)
        self.cpu_seconds = 0.0

    def seconds_to_look(self) -> float:
        return max(0.0, self._next_look - time.monotonic())

    def are_reached(self) -> bool:
        now, launch = time.monotonic(), self._launch
        if now < self._next_look:
            return False
        self.cpu_seconds = max(self.cpu_seconds, _cpu_seconds(self._pid))
        patience = launch.cpu_limit + 1 + _WORST_CROWDING * self.cpu_seconds
        wall_left = min(launch.wall_limit, patience) - (now - self._started)
        left = min(launch.most_cpu - self.cpu_seconds, wall_left)
        self._next_look = now + max(left, 0.01)  # the system counts in hundredths
        return left <= 0


def _cpu_seconds(pid: int) -> float:
    """Children are slow to find, so they count only once the program is waiting for them."""
    with contextlib.suppress(psutil.Error), (root := psutil.Process(pid)).oneshot():
        if root.status() == psutil.STATUS_RUNNING:
            return sum(root.cpu_times()[:4])  # its own, and its finished children's
    total = 0.0
    for member in _family(pid):
        with contextlib.suppress(psutil.Error):
            total += sum(psutil.Process(member).cpu_times()[:4])
    return total


def _family(leader: int) -> list[int]:
    """The processes of a session and of those begun from it. psutil's `children` is far slower."""
    session_of = {}
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            session_of[pid] = os.getsid(pid)
    begun = defaultdict(list)
    for session in {*session_of.values()} - {leader, 0}:
        with contextlib.suppress(psutil.Error):
            begun[session_of.get(psutil.Process(session).ppid())].append(session)
    sessions = [leader]
    for session in sessions:
        sessions += begun.pop(session, [])
    return [pid for pid, session in session_of.items() if session in sessions]


def _kill(pid: int, is_running: bool) -> None:
    """The group, and children that have left it, as those of `timeout` and `mpirun` do."""
    family = _family(pid) if is_running else []
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    for member in family:
        with contextlib.suppress(OSError):
            os.kill(member, signal.SIGKILL)
