"""A process with all that it started: finding, measuring and killing them."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

_LISTS_CHILDREN = Path("/proc/thread-self/children").exists()
# Elsewhere psutil may give 0 for the CPU time of a process's ended children, as it does on macOS.
_COUNTS_ENDED_CHILDREN = sys.platform == "linux"


def start(arguments: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """A new tree with no input, in a session of its own, which Ctrl-C does not reach."""
    return subprocess.Popen(arguments, stdin=subprocess.DEVNULL, start_new_session=True, **options)


def descendants(pid: int) -> list[int]:
    """Linux lists them; psutil must read about every process on the machine."""
    if not _LISTS_CHILDREN:
        with contextlib.suppress(psutil.Error):
            return [child.pid for child in psutil.Process(pid).children(recursive=True)]
        return []
    family = [pid]
    for parent in family:
        with contextlib.suppress(OSError):
            for thread in os.scandir(f"/proc/{parent}/task"):
                with contextlib.suppress(OSError):
                    family += map(int, Path(thread.path, "children").read_bytes().split())
    return family[1:]


def session(leader: int) -> Iterator[int]:
    """Slow, but it finds orphans too."""
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            if os.getsid(pid) == leader:
                yield pid


def kill(pids: Iterable[int]) -> None:
    """A negative id names a process group."""
    for pid in pids:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)


class CpuMeter:
    """The CPU seconds of a running tree. It may count too little, but never too much."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._seen: dict[int, float] = {}
        self.longest_gap = float("inf") if _COUNTS_ENDED_CHILDREN else 0.1  # between readings

    def read(self) -> float:
        if _COUNTS_ENDED_CHILDREN:
            self._seen.clear()  # or they would count twice
        self._seen.update(_cpu_seconds_of([self._pid, *descendants(self._pid)]))
        return sum(self._seen.values())


def own_cpu_seconds() -> tuple[float, float]:
    """Those of this process's tree: exactly, and as far as a new CpuMeter would see them."""
    running = sum(seconds for _, seconds in _cpu_seconds_of(descendants(os.getpid())))
    ended = 0.0
    if os.name == "posix":
        import resource

        ended = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    running += time.process_time()
    return running + ended, running + ended * _COUNTS_ENDED_CHILDREN


def holds_more_than(pids: Sequence[int], limit: int) -> bool:
    """Whether the processes have so many bytes in memory, with shared pages counted once."""
    sizes = [0]
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            sizes.append(psutil.Process(pid).memory_info().rss)
    if max(sizes) > limit:
        return True
    # Twice, since the shares of a page do not add up to one while its owners come and go.
    return sum(sizes) > limit and _shares(pids) > limit and _shares(pids) > limit


def _shares(pids: Sequence[int]) -> int:
    found = {}
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            found[pid] = process.ppid(), process.memory_full_info()
    total = 0
    for parent, memory in found.values():
        # Until it becomes another program, a child may use its parent's very own memory (vfork).
        if parent not in found or found[parent][1][:3] != memory[:3]:
            total += getattr(memory, "pss", memory.uss)  # only Linux knows shares
    return total


def _cpu_seconds_of(pids: Iterable[int]) -> Iterator[tuple[int, float]]:
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            yield pid, sum(psutil.Process(pid).cpu_times()[: 4 if _COUNTS_ENDED_CHILDREN else 2])
