"""numba kernels whose cache on disk cannot go stale."""

import hashlib
import inspect
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from platformdirs import user_cache_path

_sources: dict[str, set[Path]] = {}  # for each module with kernels, the files that they rest on


def cache_folder(sources: Iterable[Path]) -> Path:
    """A folder for compiled code, named by the contents of every file that went into it."""
    digest = hashlib.sha256()
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return user_cache_path("teacher") / "kernels" / digest.hexdigest()[:20]


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit(cache=True)`, but compiled anew when a file that the kernel rests on changes.

    numba itself watches only the function's own file, so after an edit to a callee or a constant
    elsewhere it runs the old code. Where no cache can be written, the kernel goes without one.
    """
    if function is None:
        return partial(kernel, **options)
    import numba

    options = {"error_model": "numpy", **options}
    shared_folder = numba.config.CACHE_DIR
    try:
        numba.config.CACHE_DIR = str(cache_folder(_sources_of(function)))
        return numba.njit(cache=True, **options)(function)
    except (RuntimeError, OSError):
        return numba.njit(**options)(function)
    finally:
        numba.config.CACHE_DIR = shared_folder


def _sources_of(function: Callable[..., Any]) -> set[Path]:
    """The files beside the function's own, and those behind the kernels that its module imports."""
    own = Path(inspect.getfile(function))
    sources = {own, *own.parent.glob("*.py")}
    for value in function.__globals__.values():
        if isinstance(value, ModuleType):
            sources |= _sources.get(value.__name__, set())
        elif type(value).__name__ == "CPUDispatcher":
            sources |= _sources.get(value.__module__, {Path(inspect.getfile(value.py_func))})
    _sources[function.__module__] = sources
    return sources
