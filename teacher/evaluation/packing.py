"""Turning a job into a recipe that another process can start from."""

import sys
import sysconfig
import uuid
from pathlib import Path

import cloudpickle

from teacher.compiled import cache_folder
from teacher.errors import InputError
from teacher.evaluation.job import Job
from teacher.evaluation.sandbox import Recipe

_THREAD_LIMITS = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS",
)  # fmt: skip
_REMOTE_IDLE_SECONDS = 10.0


def pack(job: Job, timeout: float | None, memory: float | None, is_remote: bool) -> Recipe:
    environment = {
        **dict.fromkeys(_THREAD_LIMITS, str(job.problem.threads)),
        "PYTHONHASHSEED": "0",  # or the order of a set would differ from worker to worker
        "PYTHONUNBUFFERED": "1",  # or a kill would swallow what the solver printed
        "NUMBA_CACHE_DIR": str(cache_folder(_own_sources())),
    }
    search_path = [str(Path(folder).absolute()) for folder in sys.path]
    idle_seconds = _REMOTE_IDLE_SECONDS if is_remote else None
    return Recipe(
        uuid.uuid4().hex, _pickled(job), search_path, environment, timeout, memory, idle_seconds
    )


def _pickled(job: Job) -> bytes:
    module = sys.modules.get(type(job.problem).__module__)
    by_value = module if module and not _is_importable(module.__name__) else None
    if by_value:
        cloudpickle.register_pickle_by_value(by_value)
    try:
        return cloudpickle.dumps(job)
    except Exception as error:
        raise InputError(
            f"{type(job.problem).__name__} cannot be sent to a worker ({error}); open files, locks "
            "and connections inside solve, or use n_jobs=1 with no timeout"
        ) from error
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(by_value)


def _is_importable(module: str) -> bool:
    """Not so if it was loaded from a path, as test runners and plug-in systems do."""
    package = module.partition(".")[0]
    return package == "__main__" or any(finder.find_spec(package, None) for finder in sys.meta_path)


def _own_sources() -> set[Path]:
    """The Python files that the user may be editing: those beside any module that is no library."""
    installed = (*(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")),)
    files = [vars(m).get("__file__") for m in list(sys.modules.values()) if hasattr(m, "__dict__")]
    folders = {Path(f).parent for f in files if isinstance(f, str) and not f.startswith(installed)}
    return {file for folder in folders for file in folder.glob("*.py") if file.is_file()}
