"""All that any machine needs to start a sandbox for a job."""

import os
import sys
import tempfile
import uuid
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import cloudpickle

from teacher.compiled import cache_folder, digest_of
from teacher.effort import Effort
from teacher.errors import InputError
from teacher.evaluation.job import Job
from teacher.processes.environment import (
    SCRATCH,
    SET_BY_LIBRARIES,
    changed,
    users_environment,
    with_ours,
)
from teacher.sources import editable_files, users_modules

_FOLLOW_OPENMP = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)  # fmt: skip
_THREADS = (*_FOLLOW_OPENMP, "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS")
# Dask and loky set these in their workers, where they must be as the user has them here.
_CARRIED = (*_THREADS, "PYTHONHASHSEED")


@dataclass(frozen=True)
class Recipe:
    key: str
    job: bytes = field(compare=False, repr=False)
    search_path: list[str] = field(compare=False)
    carried: dict[str, str | None] = field(compare=False)
    threads: int
    sources_digest: str
    memory: float | None  # megabytes
    rules: Effort

    def environment(self) -> dict[str, str]:
        """That of a new sandbox on this machine."""
        users = changed(users_environment(), self.carried)
        follow = _FOLLOW_OPENMP if users.get("OMP_NUM_THREADS") else ()
        unset = [name for name in _THREADS if not users.get(name) and name not in follow]
        scratch = f"teacher-{os.urandom(6).hex()}-"
        kernels = cache_folder(self.sources_digest) or Path(tempfile.gettempdir(), f"{scratch}code")
        ours = {
            **{name: users.get(name, value) for name, value in SET_BY_LIBRARIES.items()},
            **dict.fromkeys(unset, str(self.threads)),
            "PYTHONHASHSEED": "0",  # or the order of a set would differ from worker to worker
            "PYTHONUNBUFFERED": "1",  # or a kill would swallow what the solver printed
            "NUMBA_CACHE_DIR": str(kernels),
            SCRATCH: scratch,
        }
        return users | with_ours(users, ours)


def pack(job: Job, memory: float | None) -> Recipe:
    users = users_environment()
    return Recipe(
        key=uuid.uuid4().hex,
        job=_pickled(job),
        search_path=[str(Path(folder).absolute()) for folder in sys.path],
        carried={name: users.get(name) for name in _CARRIED},
        threads=job.problem.threads,
        sources_digest=digest_of(editable_files()),
        memory=memory,
        rules=job.rules,
    )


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
            way_out = "use n_jobs=1 with no timeout"
            if job.needs_sandbox:
                way_out = f"let solve take `cap` and stop there, and {way_out}"
            raise InputError(
                f"{type(job.problem).__name__} cannot be sent to a worker ({error}); open files, "
                f"locks and connections inside solve, or {way_out}"
            ) from error


def _is_importable(module: str, file: Path) -> bool:
    """Not so if it was loaded from a path, as test runners and plug-in systems do."""
    package = module.partition(".")[0]
    spec = next(filter(None, (finder.find_spec(package, None) for finder in sys.meta_path)), None)
    roots = (spec.submodule_search_locations or filter(None, [spec.origin])) if spec else []
    return any(file.resolve().is_relative_to(Path(root).resolve()) for root in roots)
