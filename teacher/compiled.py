"""numba kernels whose cache on disk cannot go stale."""

import contextlib
import gc
import hashlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil
from platformdirs import user_cache_path

from teacher.sources import editable_files, is_users, users_modules

_FOLDER_NAME = "teacher-kernels"
_sources: dict[str, set[Path]] = {}  # for each module with kernels, the files that they rest on


def cache_folder(sources: Iterable[Path]) -> Path:
    """A folder for compiled code, named by the contents of every file that went into it."""
    digest = hashlib.sha256()
    for source in sorted(sources):
        digest.update(source.read_bytes() if os.access(source, os.R_OK) else b"")
    return user_cache_path(_FOLDER_NAME) / digest.hexdigest()[:20]


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit(cache=True)`, but compiled anew when a file that the kernel rests on changes.

    numba itself watches only the function's own file, so after an edit to a callee or a constant
    elsewhere it runs the old code. Where no cache can be written, the kernel goes without one.
    """
    if function is None:
        return partial(kernel, **options)
    import numba

    options = {"error_model": "numpy", **options}
    config: Any = numba.config
    shared_folder = config.CACHE_DIR
    try:
        config.CACHE_DIR = str(cache_folder(_sources_of(function)))
        return numba.njit(cache=True, **options)(function)
    except (RuntimeError, OSError):
        return numba.njit(**options)(function)
    finally:
        config.CACHE_DIR = shared_folder


@contextlib.contextmanager
def fresh_kernels() -> Iterator[None]:
    """Give a user's plain `njit(cache=True)` functions in this process the safety of `kernel`."""
    sources, started = editable_files(), psutil.Process().create_time()
    with contextlib.ExitStack() as stack:
        folder = str(cache_folder(sources))
        if any(source.stat().st_mtime > started for source in sources):
            # What was imported may be older than the files, and must not be kept under their name.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=_FOLDER_NAME))
        stack.callback(_cache_in, os.environ.get("NUMBA_CACHE_DIR"))
        _cache_in(folder)
        for function in _plainly_cached():
            function.enable_caching()
            if function.stats.cache_hits:
                function.recompile()
        yield


def _cache_in(folder: str | None) -> None:
    os.environ.pop("NUMBA_CACHE_DIR", None)
    os.environ.update({"NUMBA_CACHE_DIR": folder} if folder else {})
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def _plainly_cached() -> list[Any]:
    """The user's functions that numba caches in its own way, in the order of their definition."""
    if "numba" not in sys.modules:
        return []
    from numba.core.registry import CPUDispatcher

    order = {name: position for position, name in enumerate(users_modules())}
    found = [
        function
        for function in gc.get_objects()
        if type(function) is CPUDispatcher
        and function.__module__ in order
        and _FOLDER_NAME not in (function.stats.cache_path or _FOLDER_NAME)
    ]
    return sorted(found, key=lambda f: (order[f.__module__], f.py_func.__code__.co_firstlineno))


def _sources_of(function: Callable[..., Any]) -> set[Path]:
    """The files beside the function's own, and those behind what its module imports."""
    own = Path(inspect.getfile(function))
    sources = {own, *own.parent.glob("*.py")}
    for value in function.__globals__.values():
        if isinstance(value, ModuleType):
            file = vars(value).get("__file__")
            sources |= _sources.get(
                value.__name__, {Path(file)} if file and is_users(file) else set()
            )
        elif type(value).__name__ == "CPUDispatcher":
            sources |= _sources.get(value.__module__, {Path(inspect.getfile(value.py_func))})
    _sources[function.__module__] = sources
    return sources
