"""numba kernels whose cache on disk cannot go stale."""

import contextlib
import gc
import hashlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil
from platformdirs import user_cache_path

from teacher.processes.environment import ours_set, users_environment
from teacher.sources import editable_files, is_users, users_modules

_FOLDER_NAME = "teacher-kernels"
_ROOM_BYTES = 2**20
_sources: dict[str, set[Path]] = {}  # for each module with kernels, the files that they rest on


def digest_of(sources: Iterable[Path]) -> str:
    """A name for compiled code, from the contents of every file that went into it."""
    digest = hashlib.sha256()
    for source in sorted(sources):
        digest.update(source.read_bytes() if os.access(source, os.R_OK) else b"")
    return digest.hexdigest()[:20]


def cache_folder(digest: str) -> Path | None:
    """None if it cannot be written, since numba would then turn to a cache that goes stale."""
    given = users_environment().get("NUMBA_CACHE_DIR")
    root = Path(given, _FOLDER_NAME).absolute() if given else user_cache_path(_FOLDER_NAME)
    folder = root / digest
    try:
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder if folder.exists() else root) as file:
            file.write(bytes(_ROOM_BYTES))  # a full disk or quota still takes empty files
    except OSError:
        return None
    return folder


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit(cache=True)`, but compiled anew when a file that the kernel rests on changes.

    numba itself watches only the function's own file, so after an edit to a callee or a constant
    elsewhere it runs the old code. Where no cache can be written, the kernel goes without one.
    """
    if function is None:
        return partial(kernel, **options)
    import numba

    options = {"error_model": "numpy", **options}
    compiled: Any = numba.njit(**options)(function)
    folder = _kernel_folder(digest_of(_sources_of(function)))
    if not folder or compiled is function:  # as it is with NUMBA_DISABLE_JIT
        return compiled
    config: Any = numba.config
    shared_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    with contextlib.suppress(RuntimeError):  # a function that was typed in has no cache
        compiled.enable_caching()
    config.CACHE_DIR = shared_folder
    if not Path(compiled.stats.cache_path or "").is_relative_to(folder):
        return numba.njit(**options)(function)
    # Or a disk that fills up later would fail the run that happens to compile.
    compiled._cache._guard_against_spurious_io_errors = partial(contextlib.suppress, OSError)
    return compiled


_kernel_folder = cache(cache_folder)


@contextlib.contextmanager
def fresh_kernels() -> Iterator[None]:
    """Give a user's plain `njit(cache=True)` functions in this process the safety of `kernel`."""
    sources, started = editable_files(), psutil.Process().create_time()
    with contextlib.ExitStack() as stack:
        folder: Path | str | None = cache_folder(digest_of(sources))
        # What was imported may be older than the files, and must not be kept under their name.
        if not folder or any(source.stat().st_mtime > started for source in sources):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=_FOLDER_NAME))
        stack.callback(_reload_numbas_settings)
        stack.enter_context(ours_set({"NUMBA_CACHE_DIR": str(folder)}))
        _reload_numbas_settings()
        for function in _plainly_cached():
            function.enable_caching()
            if function.stats.cache_hits:
                function.recompile()
        yield


def _reload_numbas_settings() -> None:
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
