"""The program that a sandbox starts: it forks the solver's process and cleans up after it.

It runs no user code, so it stays awake whatever the solver does. When the solver's process ends,
the supervisor asks, the supervisor dies or memory runs over, it kills everything below it.

Its exit status is the solver's, or 128 plus the signal that killed the solver. It dies of a signal
itself only if it was stopped from outside, which is no run's fault.
"""

import contextlib
import ctypes
import os
import shutil
import signal
import socket
import sys
import tempfile
import time
from pathlib import Path

import psutil

OUT_OF_MEMORY = 125
_DIE_WITH_PARENT, _ADOPT_ORPHANS = 1, 36  # Linux's PR_SET_PDEATHSIG and PR_SET_CHILD_SUBREAPER
_POLL_SECONDS = 0.02


def main(descriptor: int, supervisor: int, memory: int, search_path: list[str]) -> None:
    _prctl(_ADOPT_ORPHANS, 1)
    stop_requests: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, frame: stop_requests.append(number))
    # How the names of programs' scratch folders start.
    scratch = os.environ["TEACHER_SCRATCH"] = f"teacher-{os.urandom(6).hex()}-"
    solver = os.fork()
    if not solver:
        _become_solver(descriptor, memory, search_path)
        return
    os.close(descriptor)
    code, pause = None, _POLL_SECONDS
    while code is None and not stop_requests and os.getppid() == supervisor:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == solver:
            code = os.waitstatus_to_exitcode(status)
        elif not ended:
            time.sleep(pause)
            started = time.process_time()
            code = OUT_OF_MEMORY if memory and _resident_bytes() > memory else None
            # Measuring takes long where there are many processes: keep it to a small share.
            pause = max(_POLL_SECONDS, 20 * (time.process_time() - started))
    _kill_descendants(solver)
    with contextlib.suppress(OSError):
        for folder in Path(tempfile.gettempdir()).glob(f"{scratch}*"):
            shutil.rmtree(folder, ignore_errors=True)
    if code in (-signal.SIGTERM, -signal.SIGKILL):
        time.sleep(0.1)  # a job scheduler signals every process, and our turn may be yet to come
    if stop_requests:
        os.kill(os.getpid(), signal.SIGKILL)
    os._exit(128 - code if code and code < 0 else code or 0)


def _become_solver(descriptor: int, memory: int, search_path: list[str]) -> None:
    _prctl(_DIE_WITH_PARENT, signal.SIGKILL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.setpgid(0, 0)  # a solver that signals its own group must not hit the guardian
    os.set_inheritable(descriptor, False)
    sys.path[:] = dict.fromkeys([*search_path, *sys.path])
    del sys.argv[1:]
    from teacher.evaluation.serving import serve

    serve(socket.socket(fileno=descriptor), memory)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value)


def _resident_bytes() -> int:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _kill_descendants(group: int) -> None:
    descendants = psutil.Process().children(recursive=True)
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    while descendants:
        for process in descendants:
            with contextlib.suppress(psutil.Error):
                process.kill()
        with contextlib.suppress(ChildProcessError):
            os.wait()
        descendants = psutil.Process().children(recursive=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
