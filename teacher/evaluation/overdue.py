"""Telling the user of a run that seems to hang."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from teacher.evaluation.job import Job
from teacher.evaluation.task_queue import Lease, TaskQueue

log = logging.getLogger("teacher")

_TIMES_THE_LONGEST = 10
_LEAST_SECONDS, _FIRST_RUN_SECONDS = 60.0, 300.0
_LOOK_SECONDS = 5.0


@contextmanager
def overdue_runs_reported(queue: TaskQueue, job: Job) -> Iterator[None]:
    """From a thread, since the caller's own may be the one that hangs."""
    closed = threading.Event()
    threading.Thread(target=_watch, args=[queue, job, closed], daemon=True).start()
    try:
        yield
    finally:
        closed.set()


def _watch(queue: TaskQueue, job: Job, closed: threading.Event) -> None:
    reported = None
    while not closed.wait(_LOOK_SECONDS):
        lease, longest = queue.oldest(), queue.longest_seconds
        if lease is None or lease.since == reported:
            continue
        due = _FIRST_RUN_SECONDS if longest < 0 else _TIMES_THE_LONGEST * longest
        if time.monotonic() - lease.since > max(due, _LEAST_SECONDS):
            reported = lease.since
            log.warning(_warning(lease, longest, job))


def _warning(lease: Lease, longest: float, job: Job) -> str:
    task, others = lease.tasks[0], len(lease.tasks) - 1
    which = f"Run {task.id}" + f", or one of the {others} handed out with it," * bool(others)
    so_far = "none has ended yet" if longest < 0 else f"the longest took {longest:.3g} s"
    return (
        f"{which} has been going for {time.monotonic() - lease.since:.0f} s, and {so_far}. "
        f"It is on instance {task.instance} of {job.subdomains[task.subdomain].name!r}, with "
        f"{task.heuristic}. If the solver hangs, press Ctrl-C, which keeps a study, and go on with "
        "a `timeout` (--timeout), which makes such a run a failure."
    )
