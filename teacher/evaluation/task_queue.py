"""The tasks that wait, the ones that workers hold, and the results that are yet to be collected."""

import math
import random
import threading
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from teacher.evaluation.job import Task
from teacher.outcome import Cause, Result

_OVERHEAD_SECONDS = 2e-5  # of a run, beside the solver's own time
_QUICK_SECONDS = 0.02  # slower runs are handed out one at a time
_REMEMBERED_RUNS = 100


@dataclass(eq=False)
class Lease:
    """The tasks that one worker holds and has not answered. It began the first at `since`."""

    tasks: deque[Task]
    since: float = field(default_factory=time.monotonic)
    has_answered: bool = False


class TaskQueue:
    """First in, first out, and safe to use from several threads.

    Quick runs are leased in chunks of about `chunk_seconds`, to amortise the hand-over.
    """

    def __init__(self, chunk_seconds: float) -> None:
        self.outstanding = 0
        self.error: BaseException | None = None
        self.longest_seconds = -math.inf
        self._chunk_seconds = chunk_seconds
        self._waiting: deque[Task] = deque()
        self._leases: set[Lease] = set()
        self._ended: list[tuple[int, Result]] = []
        self._stopped_once: set[int] = set()
        self._workers, self._runs, self._mean_seconds = 1, 0, 0.0
        self._singles = 0
        self._is_open = True
        self._random = random.Random()
        self._lock = threading.RLock()
        self._for_workers = threading.Condition(self._lock)
        self._for_caller = threading.Condition(self._lock)

    def put(self, tasks: Iterable[Task]) -> None:
        with self._lock:
            added = list(tasks)
            self._waiting += added
            self.outstanding += len(added)
            self._for_workers.notify(len(added))

    def collect(self, until: float) -> list[tuple[int, Result]]:
        with self._lock:
            seconds = min(until - time.monotonic(), threading.TIMEOUT_MAX)
            self._for_caller.wait_for(lambda: self.has_news or not self.outstanding, seconds)
            if self.error and not self._ended:
                error, self.error = self.error, None
                raise error
            ended, self._ended = self._ended, []
            self.outstanding -= len(ended)
            return ended

    @property
    def has_news(self) -> bool:
        return bool(self._ended or self.error)

    def withdraw(self) -> list[int]:
        with self._lock:
            ids = [task.id for task in self._waiting]
            self._waiting.clear()
            self.outstanding -= len(ids)
            return ids

    def clear(self) -> None:
        """Forget every task. A lease still takes up its worker until it is released."""
        with self._lock:
            for lease in self._leases:
                lease.tasks.clear()
            self._waiting.clear()
            self._ended, self.outstanding = [], 0

    def close(self) -> None:
        with self._lock:
            self.clear()
            self._is_open = False
            self._for_workers.notify_all()

    def resize(self, workers: int) -> None:
        """Allow so many leases at a time, so that no task queues up behind a busy worker."""
        with self._lock:
            self._workers = workers
            self._for_workers.notify_all()

    def take(self, wait: bool = True) -> tuple[Lease, list[Task]] | None:
        """A lease and a copy of its tasks; None once the queue is closed."""
        with self._lock:
            self._for_workers.wait_for(lambda: self._can_lease or not (wait and self._is_open))
            if not self._can_lease:
                return None
            tasks = [self._waiting.popleft() for _ in range(self._chunk_size())]
            lease = Lease(deque(tasks))
            self._leases.add(lease)
            return lease, tasks

    def report(self, lease: Lease, result: Result) -> None:
        """Answer the lease's first task."""
        with self._lock:
            if not lease.tasks:
                return
            task = lease.tasks[0]
            if result.cause == Cause.STOPPED and task.id not in self._stopped_once:
                self._stopped_once.add(task.id)  # twice, and it is the solver's doing after all
                self._give_back(lease)
                return
            if not self._ended:
                self._for_caller.notify()
            self._ended.append((lease.tasks.popleft().id, result))
            lease.since, lease.has_answered = time.monotonic(), True
            self._note(result.seconds)

    def keep_first(self, lease: Lease) -> None:
        """Pass on the lease's other tasks, which its worker is sure not to start."""
        with self._lock:
            self._give_back(lease, kept=1)

    def release(self, lease: Lease, error: BaseException | None = None) -> None:
        """Free the worker. What it has not answered is the next to be leased."""
        with self._lock:
            if error and lease.tasks:
                self.fail(error)
            if not lease.has_answered:  # in a chunk, they might fail in the same way for ever
                self._singles += len(lease.tasks)
            self._leases.remove(lease)
            self._give_back(lease)

    def fail(self, error: BaseException) -> None:
        """Lease nothing more until the caller has had this error."""
        with self._lock:
            self.error = self.error or error
            self._for_caller.notify()

    def oldest(self) -> Lease | None:
        """A copy of the lease whose run has been going the longest."""
        with self._lock:
            held = (lease for lease in self._leases if lease.tasks)
            lease = min(held, key=lambda lease: lease.since, default=None)
            return lease and Lease(lease.tasks.copy(), lease.since)

    @property
    def _can_lease(self) -> bool:
        return bool(self._waiting) and len(self._leases) < self._workers and not self.error

    def _give_back(self, lease: Lease, kept: int = 0) -> None:
        while len(lease.tasks) > kept:
            self._waiting.appendleft(lease.tasks.pop())
        self._for_workers.notify(len(self._waiting))

    def _note(self, seconds: float) -> None:
        self._runs = min(self._runs + 1, _REMEMBERED_RUNS)
        self._mean_seconds += (seconds - self._mean_seconds) / self._runs
        self.longest_seconds = max(self.longest_seconds, seconds)

    def _chunk_size(self) -> int:
        if self._singles or self._mean_seconds >= _QUICK_SECONDS:
            self._singles = max(0, self._singles - 1)
            return 1
        size = int(self._chunk_seconds / (self._mean_seconds + _OVERHEAD_SECONDS))
        if self._runs < _REMEMBERED_RUNS:
            size = min(size, self._runs)
        share = math.ceil(len(self._waiting) / (2 * self._workers - 1))  # to finish together
        size = min(size, share)
        # With even chunks, one of two rivals that take turns would always have the cold start.
        if 1 < size < len(self._waiting):
            size -= self._random.getrandbits(1)
        return max(1, size)
