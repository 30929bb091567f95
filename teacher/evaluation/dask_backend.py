"""Sandboxes on the workers of a Dask cluster."""

import contextlib
import logging
import threading
import uuid
from contextlib import ExitStack
from functools import partial
from typing import Any

from distributed import KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker

from teacher.evaluation.backends import Backend
from teacher.evaluation.job import Task
from teacher.evaluation.sandbox import Recipe
from teacher.evaluation.sandbox_pool import SandboxPool
from teacher.evaluation.task_queue import Lease
from teacher.outcome import Cause, Result, failure

log = logging.getLogger("teacher")

_CENSUS_SECONDS = 0.2


class Dask(Backend):
    """A pool on every worker, present or future, so the job travels to each of them once.

    It uses the client of joblib's backend, which itself never answers a task that Dask gives up on.
    """

    def open(self, recipe: Recipe, stack: ExitStack) -> None:
        self._client, self._name = self._backend.client, f"teacher-{recipe.key}"
        self._address = self._client.scheduler.address
        self._wanted: Any = None
        self._client.register_plugin(_EndsWithClient(self._name, self._client.id), self._name)
        stack.callback(self._unregister)
        self._client.register_plugin(_PoolOnWorker(recipe), self._name)
        self._count_workers()
        closed = threading.Event()
        threading.Thread(target=self._follow_workers, args=[closed], daemon=True).start()
        stack.callback(closed.set)
        self._start_feeding(stack)

    def interrupt(self) -> None:
        self._client.run(_interrupt, self._name, on_error="ignore")

    def _send(self, lease: Lease, tasks: list[Task], timeout: float) -> None:
        options = {**self._backend.submit_kwargs, "key": f"teacher-{uuid.uuid4().hex}"}
        future = self._client.submit(
            partial(_run, self._name, tasks, timeout, self._window), **options
        )
        self._client.loop.add_callback(self._await, lease, future, len(tasks))

    async def _await(self, lease: Lease, future: Any, size: int) -> None:
        try:
            results = await future
        except KilledWorker as error:
            lost = f"crash: {error.allowed_failures + 1} Dask workers died while they had this run"
            results = [failure(lost, cause=Cause.CRASH)] if size == 1 else []
        except BaseException as error:
            self.queue.release(lease, error if self._is_connected else self._lost())
            return
        self._receive(lease, lambda: results)

    def _follow_workers(self, closed: threading.Event) -> None:
        try:
            while not closed.wait(_CENSUS_SECONDS):
                self._count_workers()
        except Exception:
            self.queue.fail(self._lost())

    def _count_workers(self) -> None:
        count = sum(self._client.nthreads().values())
        if not count and (self.count or not self._wanted):
            log.warning("The Dask cluster has no workers; waiting for one.")
            self._wanted = self._client.submit(int, pure=False)  # wakes an adaptive cluster
        self.count = count
        self.queue.resize(count)

    @property
    def _is_connected(self) -> bool:
        return self._client.status == "running"

    def _lost(self) -> ConnectionError:
        return ConnectionError(f"the connection to the Dask scheduler at {self._address} was lost")

    def _unregister(self) -> None:
        if self._is_connected:
            with contextlib.suppress(OSError, RuntimeError):  # it may be going at this moment
                self._client.unregister_worker_plugin(self._name)
                self._client.unregister_scheduler_plugin(self._name)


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
