"""Sandboxes on the workers of a Dask cluster."""

import contextlib
import logging
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin, get_worker
from joblib._dask import DaskDistributedBackend

from teacher.evaluation.channel import Chunk
from teacher.evaluation.pool import Pool
from teacher.evaluation.sandbox import Recipe
from teacher.outcome import Result

log = logging.getLogger("teacher")


class Cluster(DaskDistributedBackend):
    """joblib's backend, with a pool on every worker, present or future, until it is closed.

    The job travels to each worker once, however large it is and however many chunks there are.
    """

    def __init__(self, backend: DaskDistributedBackend, recipe: Recipe) -> None:
        super().__init__(client=backend.client, **backend.submit_kwargs)
        self._name = _plugin_name(recipe.key)
        self.client.register_plugin(_EndsWithClient(self._name, self.client.id), self._name)
        self.client.register_plugin(_PoolOnWorker(recipe), self._name)
        if not self.client.nthreads():
            log.warning("The Dask cluster has no workers yet; waiting for the first.")

    def effective_n_jobs(self, n_jobs: int) -> int:
        # With one, joblib would run the tasks here; with none, it would give up on a job queue.
        return max(2, sum(self.client.nthreads().values()))

    def close(self) -> None:
        with contextlib.suppress(OSError, RuntimeError):  # the cluster may be gone already
            self.client.unregister_worker_plugin(self._name)
            self.client.unregister_scheduler_plugin(self._name)


def run_on_worker(key: str, chunk: Chunk) -> list[Result]:
    plugin = get_worker().plugins.get(_plugin_name(key))
    return plugin.pool.run(chunk) if isinstance(plugin, _PoolOnWorker) else []


def _plugin_name(key: str) -> str:
    return f"teacher-{key}"


class _PoolOnWorker(WorkerPlugin):
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def setup(self, worker: Any) -> None:
        self.pool = Pool(self._recipe)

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
