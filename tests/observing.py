"""Ways to stop studies, compare them, and watch the processes that run them."""

import contextlib
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path
from unittest import mock

import psutil

from teacher import Paper

SMALL_PAPER = Paper(runs=40, generations=3, verified=3, verification_cases=2, top=2)


def calls(log):
    return Path(log).read_text().splitlines() if Path(log).exists() else []


def stop_after(runs, error=KeyboardInterrupt):
    """A progress callback that raises."""

    def progress(update):
        if update.runs >= runs:
            raise error

    return progress


def outcome_of(study):
    """All that two equal studies share."""
    return list(study.runs), study.candidates, study.plain(), study.pwin


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


@contextlib.contextmanager
def leaving_no_process():
    """Check that all processes started within come to an end, even orphans."""
    mark = uuid.uuid4().hex

    def is_left(process):
        is_ours = (process.info["environ"] or {}).get("TEST_MARK") == mark
        return is_ours and process.info["status"] != psutil.STATUS_ZOMBIE

    with mock.patch.dict(os.environ, TEST_MARK=mark):
        yield
    wait_until(lambda: not any(map(is_left, psutil.process_iter(["environ", "status"]))))


def python(folder, *arguments, **options):
    """Run Python in the folder, and return what it printed."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def start_python(folder, code):
    def hear_interrupts():  # a shell ignores them for a job in the background
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=hear_interrupts,
    )
