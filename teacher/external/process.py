"""Running one program to its end or to a limit, with no shell."""

import contextlib
import math
import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import psutil

MAX_OUTPUT_BYTES = 256 * 2**20
_HELD_BYTES = 4 * 2**20  # of a stream in memory, while the program runs
_SHOWN_CHARACTERS = 1000
_POLL, _LONGEST_WAIT = 0.005, 3600.0
# A program that gets less of a core than one part in so many is waiting, not computing.
_WORST_CROWDING = 20
_LISTS_CHILDREN = Path("/proc/thread-self/children").exists()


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
    output: str  # all of it, unless it is flooding
    errors: str  # only their end, if they are long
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
    """Only a child that detaches itself can outlive the call. OSError if it cannot start."""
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
            # Children of `timeout` and `mpirun` have left the group, which a negative id names.
            _kill([-process.pid, *(() if reaped else _descendants(process.pid))])
        if not reaped:
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        while not printed.is_flooding and printed.read(0):
            pass
        if printed.is_open:  # an orphan has it; to look for them after every run would be slow
            _kill(_session(process.pid))
        output, errors = printed.texts()
    cpu_seconds = max(usage.ru_utime + usage.ru_stime, limits.cpu_seconds)
    is_late = cpu_seconds >= launch.most_cpu or wall_seconds >= launch.wall_limit
    is_cut_off = is_late or not (reaped or printed.is_flooding)
    return Ended(
        launch, process.returncode, output, errors, cpu_seconds, wall_seconds, is_cut_off,
        printed.is_flooding,
    )  # fmt: skip


class _Printed:
    """Standard output and standard error, as they come."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._selector = selectors.PollSelector()
        self._kept = [SpooledTemporaryFile(_HELD_BYTES) for _ in range(2)]  # noqa: SIM115
        self._total = 0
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

    @property
    def is_open(self) -> bool:
        return any(descriptor != self._end for descriptor in self._selector.get_map())

    def read(self, seconds: float) -> bool:
        """Wait at most so long for output or the program's end. True if a stream had news."""
        ready = self._selector.select(min(seconds, _POLL if self._end is None else _LONGEST_WAIT))
        streams = [key for key, _ in ready if key.fd != self._end]
        for key in streams:
            if not (chunk := os.read(key.fd, 2**16)):
                self._selector.unregister(key.fileobj)
            self._total += len(chunk)
            key.data.write(chunk)
        return bool(streams)

    def texts(self) -> Iterator[str]:
        """A result may be anywhere in the output, and a counter may end its lines with `\\r`."""
        for kept, is_whole in zip(self._kept, (not self.is_flooding, False), strict=True):
            kept.seek(0 if is_whole else max(0, kept.tell() - _HELD_BYTES))
            yield kept.read().decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")

    def close(self) -> None:
        for kept in self._kept:
            kept.close()
        if self._end is not None:
            os.close(self._end)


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
        with contextlib.suppress(psutil.Error):
            self.cpu_seconds = max(self.cpu_seconds, self._measured())
        patience = launch.cpu_limit + 1 + _WORST_CROWDING * self.cpu_seconds
        wall_left = min(launch.wall_limit, patience) - (now - self._started)
        left = min(launch.most_cpu - self.cpu_seconds, wall_left)
        self._next_look = now + max(left, 0.01)  # the system counts in hundredths
        return left <= 0

    @cached_property
    def _program(self) -> psutil.Process:
        return psutil.Process(self._pid)

    def _measured(self) -> float:
        """Children are slow to find, so they count only once ended or waited for."""
        with self._program.oneshot():
            total = sum(self._program.cpu_times()[:4])
            if self._program.status() == psutil.STATUS_RUNNING:
                return total
        for member in _descendants(self._pid):
            with contextlib.suppress(psutil.Error):
                total += sum(psutil.Process(member).cpu_times()[:4])
        return total


def _descendants(pid: int) -> list[int]:
    """Linux lists them; psutil must read about every process on the machine."""
    if not _LISTS_CHILDREN:
        with contextlib.suppress(psutil.Error):
            return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    family = [pid]
    for parent in family:
        with contextlib.suppress(OSError):
            for thread in Path(f"/proc/{parent}/task").iterdir():
                with contextlib.suppress(OSError):
                    family += map(int, (thread / "children").read_bytes().split())
    return family[1:]


def _session(leader: int) -> Iterator[int]:
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            if os.getsid(pid) == leader:
                yield pid


def _kill(pids: Iterable[int]) -> None:
    for pid in pids:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)
