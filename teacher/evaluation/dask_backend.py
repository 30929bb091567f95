"""Sandboxes on the workers of a Dask cluster."""

import asyncio
import logging
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from distributed import KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker
from distributed.comm import CommClosedError

from teacher.errors import SolverError
from teacher.evaluation.backends import Backend
from teacher.evaluation.job import Task
from teacher.evaluation.recipe import Recipe
from teacher.evaluation.sandbox_pool import SandboxPool
from teacher.evaluation.task_queue import Lease
from teacher.outcome import Cause, Result, failure

log = logging.getLogger("teacher")

_CENSUS_SECONDS = 0.2


class Dask(Backend):
    """A pool on every worker, present or future, so the job travels to each of them once.

    It uses the client of joblib's backend, which itself never answers a task that Dask gives up on.
    """

    def __init__(self, backend: Any, timeout: Callable[[Sequence[Task]], float]) -> None:
        super().__init__(backend, 0, timeout)
        self._client, self._address = backend.client, backend.client.scheduler.address
        self._count_workers()

    def open(self, recipe: Recipe, stack: ExitStack) -> None:
        self._name = f"teacher-{recipe.key}"
        stack.callback(self._unregister)
        with self._loss_reported():
            self._client.register_plugin(_EndsWithClient(self._name, self._client.id), self._name)
            self._client.register_plugin(_PoolOnWorker(recipe), self._name)
        closed = threading.Event()
        threading.Thread(target=self._follow_workers, args=[closed], daemon=True).start()
        stack.callback(closed.set)
        self._start_feeding(stack)

    def interrupt(self) -> None:
        with self._loss_reported():
            self._client.run(_interrupt, self._name, on_error="ignore")

    def _send(self, lease: Lease, tasks: list[Task], timeout: float) -> None:
        call = partial(_run, self._name, tasks, timeout, self._window)
        options = {**self._backend.submit_kwargs, "key": f"teacher-{uuid.uuid4().hex}"}
        with self._loss_reported():
            future = self._client.submit(call, **options)
            self._client.loop.add_callback(self._await, lease, future, len(tasks))

    async def _await(self, lease: Lease, future: Any, size: int) -> None:
        try:
            with self._loss_reported():
                results = await future
        except KilledWorker as error:
            lost = f"crash: {error.allowed_failures + 1} Dask workers died while they had this run"
            results = [failure(lost, cause=Cause.CRASH)] if size == 1 else []  # which go singly
        except Exception as error:
            self.queue.release(lease, error)
            return
        self._receive(lease, lambda: results)

    def _follow_workers(self, closed: threading.Event) -> None:
        demand = None  # a task to wait with, which wakes an adaptive cluster
        try:
            while not closed.wait(_CENSUS_SECONDS):
                self._count_workers()
                if self.count:
                    demand = None
                elif demand is None:
                    log.warning("The Dask cluster has no workers; waiting for one.")
                    with self._loss_reported():
                        demand = self._client.submit(int, pure=False)
        except Exception as error:
            self.queue.fail(error)

    def _count_workers(self) -> None:
        with self._loss_reported():
            self.count = sum(self._client.nthreads().values())
        self.queue.resize(self.count)

    def _unregister(self) -> None:
        with suppress(SolverError), self._loss_reported():
            self._client.unregister_worker_plugin(self._name)
            self._client.unregister_scheduler_plugin(self._name)

    @contextmanager
    def _loss_reported(self) -> Iterator[None]:
        """Dask reports it in many ways, and would first spend a while on connecting again."""
        try:
            if self._client.status == "running":
                yield
                return
        except (CommClosedError, CancelledError):
            pass
        except Exception:
            if self._client.status == "running":
                raise
        logging.getLogger("distributed.client").addFilter(_is_no_failed_reconnection)
        raise SolverError(f"lost the connection to the Dask scheduler at {self._address}") from None


def _is_no_failed_reconnection(record: logging.LogRecord) -> bool:
    """Closing a client that has lost its scheduler logs a long traceback, which adds nothing."""
    return not (
        record.exc_info and isinstance(record.exc_info[1], OSError | asyncio.CancelledError)
    )


def _run(name: str, *chunk: Any) -> list[Result]:
    plugin = get_worker().plugins.get(name)
    return list(plugin.pool.run(*chunk)) if isinstance(plugin, _PoolOnWorker) else []


def _interrupt(name: str, dask_worker: Any) -> None:
    dask_worker.plugins[name].pool.interrupt()


class _PoolOnWorker(WorkerPlugin):
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def setup(self, worker: Any) -> None:
        self.pool = SandboxPool(self._recipe)

    def teardown(self, worker: Any) -> None:
        self.pool.close()


class _EndsWithClient(SchedulerPlugin):
    """Closes the pools of a study whose process was killed."""

    def __init__(self, name: str, client: str) -> None:
        self._name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._name)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self._name)
