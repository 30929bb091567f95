"""The program that a sandbox starts: it forks the solver's process and cleans up after it.

It runs no user code, so it stays awake whatever the solver does. When the solver's process ends,
the supervisor asks, the supervisor dies or memory runs over, it kills everything below it.
"""

import contextlib
import ctypes
import os
import pickle
import signal
import sys
import time
from multiprocessing.connection import Connection

import psutil

OUT_OF_MEMORY = 125
_SUBREAPER = 36  # Linux's PR_SET_CHILD_SUBREAPER: orphans come to us, even from a new session
_POLL_SECONDS = 0.02


def main(descriptor: int, supervisor: int, memory: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SUBREAPER, 1)
    stop_requests: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, frame: stop_requests.append(number))
    solver = os.fork()
    if not solver:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.setpgid(0, 0)  # a solver that signals its own group must not hit the guardian
        os.set_inheritable(descriptor, False)
        connection = Connection(descriptor)
        sys.path[:0] = [folder for folder in pickle.loads(connection.recv_bytes()) if folder]
        from teacher.evaluation.serving import serve

        serve(connection)
        return
    os.close(descriptor)
    code = None
    while code is None and not stop_requests and os.getppid() == supervisor:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == solver:
            code = os.waitstatus_to_exitcode(status)
        elif not ended:
            time.sleep(_POLL_SECONDS)
            code = OUT_OF_MEMORY if memory and _resident_bytes() > memory else None
    _kill_descendants(solver)
    os._exit(128 - code if code and code < 0 else code or 0)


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
    main(*map(int, sys.argv[1:]))
