"""Running one program to its end or to a limit, with no shell."""

import contextlib
import math
import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from teacher.processes import tree
from teacher.processes.environment import users_environment
from teacher.processes.time_limits import TimeLimits, Watch

MAX_OUTPUT_BYTES = 256 * 2**20
_HELD_BYTES = 4 * 2**20  # of a stream in memory, while the program runs
_SHOWN_CHARACTERS = 1000
_POLL, _LONGEST_WAIT = 0.005, 3600.0


class Launch(NamedTuple):
    """What to run, where, and for how many seconds at most."""

    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str] | None = None  # added to the user's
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
    limits = TimeLimits(time.monotonic(), launch.wall_limit, launch.cpu_limit, launch.cpu_cap)
    process = tree.start(
        launch.arguments,
        cwd=launch.folder,
        env={**users_environment(), **(launch.environment or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
    )
    with process, contextlib.closing(_Printed(process)) as printed:
        watch, reaped = Watch(process.pid, limits), 0
        try:
            # Its output cannot tell that it has ended: it may close that, or a child keep it open.
            while not (reaped or printed.is_flooding or watch.is_over()):
                printed.read(watch.seconds_to_look())
                reaped, status, usage = os.wait4(process.pid, os.WNOHANG)
        finally:
            wall_seconds = time.monotonic() - limits.started
            # Children of `timeout` and `mpirun` have left the group.
            tree.kill([-process.pid, *(() if reaped else tree.descendants(process.pid))])
        if not reaped:
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        while not printed.is_flooding and printed.read(0):
            pass
        if printed.is_open:  # an orphan has it; to look for them after every run would be slow
            tree.kill(tree.session(process.pid))
        output, errors = printed.texts()
    cpu_seconds = max(usage.ru_utime + usage.ru_stime, watch.cpu_seconds)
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
