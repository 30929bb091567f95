"""Turning a job into a recipe that another process can start from."""

import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import cloudpickle

from teacher.compiled import cache_folder
from teacher.errors import InputError
from teacher.evaluation.job import Job
from teacher.evaluation.sandbox import Recipe
from teacher.sources import editable_files, users_modules

_THREAD_LIMITS = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS",
)  # fmt: skip


def pack(job: Job, memory: float | None) -> Recipe:
    environment = {
        **dict.fromkeys(_THREAD_LIMITS, str(job.problem.threads)),
        "PYTHONHASHSEED": "0",  # or the order of a set would differ from worker to worker
        "PYTHONUNBUFFERED": "1",  # or a kill would swallow what the solver printed
        "NUMBA_CACHE_DIR": str(cache_folder(editable_files())),
    }
    search_path = [str(Path(folder).absolute()) for folder in sys.path]
    return Recipe(uuid.uuid4().hex, _pickled(job), search_path, environment, memory, job.rules)


def _pickled(job: Job) -> bytes:
    with ExitStack() as stack:
        registered = cloudpickle.list_registry_pickle_by_value()
        for name, file in users_modules().items():
            if name not in registered and not _is_importable(name, file):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            return cloudpickle.dumps(job)
        except Exception as error:
            raise InputError(
                f"{type(job.problem).__name__} cannot be sent to a worker ({error}); open files, "
                "locks and connections inside solve, or use n_jobs=1 with no timeout"
            ) from error


def _is_importable(module: str, file: Path) -> bool:
    """Not so if it was loaded from a path, as test runners and plug-in systems do."""
    package = module.partition(".")[0]
    spec = next(filter(None, (finder.find_spec(package, None) for finder in sys.meta_path)), None)
    roots = (spec.submodule_search_locations or filter(None, [spec.origin])) if spec else []
    return any(file.resolve().is_relative_to(Path(root).resolve()) for root in roots)
