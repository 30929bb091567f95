"""Noticing that a solver was edited."""

import ast
import contextlib
import hashlib
import inspect
import re
import sys
import textwrap
import zlib
from collections.abc import Iterator
from functools import cache, cached_property, partial
from importlib.machinery import PathFinder
from itertools import product
from pathlib import Path, PurePath
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from teacher.problem import Problem
from teacher.sources import is_users
from teacher.storage.database import Database

_DEEPEST = 4  # of the containers and objects in which constants are looked for
_LONGEST = 1000
_WRAPPERS = (property, cached_property, type(cache(len)))
_CHANGED = re.compile(
    r"(\w+)(?:\[.*\])? [-+*/|]= |(\w+)\[.*\] = |(?:global|nonlocal) (\w+)"
    r"|(\w+)\.(?:append|add|update|setdefault|pop|extend|clear|remove|insert)\("
)


def solver_digests(problem: Problem) -> dict[str, str]:
    """One of the code of `solve` and the functions that it names, and one of all that it reaches.

    The second adds constants, closures, the methods of objects, and the making of instances.
    """
    sources: dict[FunctionType, str] = {}

    def visit(value: Any) -> None:
        function = _users_function(value)
        if not function or function in sources:
            return
        sources[function] = source = _source(function)
        names = set(re.findall(r"\w+", source))
        named = [function.__globals__.get(name) for name in names]
        for owner in (problem, *(each for each in named if isinstance(each, ModuleType | type))):
            named += [inspect.getattr_static(owner, name, None) for name in names]
        for each in filter(callable, named):
            visit(each)

    visit(problem.solve)
    return {"solver": _digest([*sources.values()]), "solver_data": _digest(_Reach(problem).facts())}


def edited_parts(database: Database, digests: dict[str, str]) -> list[str]:
    """The names of the digests that differ from the study's. An early study lacks the second."""
    return [name for name, now in digests.items() if database.document(name) not in (None, now)]


class _Reach:
    """Follows the names in the user's code, from the problem's methods on."""

    def __init__(self, problem: Problem) -> None:
        self._sources: dict[FunctionType, str] = {}
        self._names = {"__init__", "__call__", "__version__"}
        self._owners: dict[int, Any] = {id(problem): problem}
        self._values: dict[tuple[str, int], Any] = {}
        self._visit([problem.solve, problem.subdomains])
        known = -1
        while known < (known := len(self._values)):
            for owner, name in product(list(self._owners.values()), list(self._names)):
                is_library = isinstance(owner, ModuleType) and not _is_users_module(owner)
                if name == "__version__" or not is_library:
                    self._note(name, owner, inspect.getattr_static(owner, name, None))

    def facts(self) -> list[str]:
        """The code and its constants. What the code changes as it runs is no constant."""
        code = "\n".join(text for f, text in self._sources.items() if f.__name__ != "__init__")
        state = {name for found in _CHANGED.findall(code) for name in found}
        assigned = set(re.findall(r"\.(\w+) = ", code))
        constants = {
            f"{name} {text}"
            for (name, owner), value in self._values.items()
            for text in _plain(value)
            if name not in state and not (name in assigned and owner in self._owners)
        }
        imported = set(re.findall(r"^ *(?:from|import) (\w+)", code, re.MULTILINE))
        return [*self._sources.values(), *constants, *map(_users_module_source, imported)]

    def _note(self, name: str, owner: Any, value: Any) -> None:
        if value is not None and (name, id(owner)) not in self._values:
            self._values[name, id(owner)] = value
            self._visit(value)

    def _visit(self, value: Any) -> None:
        for _, each in _leaves(value):
            for wrapped in ("func", "fget", "__wrapped__"):  # properties and caches
                each = getattr(each, wrapped, each) if isinstance(each, _WRAPPERS) else each
            if (function := _users_function(each)) and function not in self._sources:
                self._sources[function] = _source(function)
                names = set(re.findall(r"\w+", self._sources[function]))
                self._names |= names
                scope = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
                for name in names:
                    self._note(name, function, scope.get(name))
            elif isinstance(each, ModuleType | SimpleNamespace) or _is_of_users_class(each):
                self._owners.setdefault(id(each), each)


def _leaves(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(value, partial):
        value = [value.func, value.args, value.keywords]
    if not isinstance(value, dict | list | tuple) or depth == _DEEPEST or len(value) > _LONGEST:
        yield path, value
        return
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(each, f"{path} {key}" if isinstance(key, int | str) else path, depth + 1)


def _plain(value: Any) -> Iterator[str]:
    """Its numbers and words, but no path: a study may move."""
    for path, leaf in _leaves(value):
        if isinstance(leaf, int | float | str) and not PurePath(str(leaf)).is_absolute():
            yield f"{path} {leaf!r}"
        elif isinstance(leaf, np.ndarray | np.generic) and not leaf.dtype.hasobject:
            yield f"{path} {zlib.crc32(leaf.tobytes())}"


def _users_function(value: Any) -> FunctionType | None:
    function = getattr(value, "py_func", getattr(value, "__func__", value))
    is_theirs = isinstance(function, FunctionType) and is_users(function.__code__.co_filename)
    return function if is_theirs else None


def _is_users_module(module: ModuleType) -> bool:
    return bool(file := vars(module).get("__file__")) and is_users(str(file))


def _is_of_users_class(value: Any) -> bool:
    kind = value if isinstance(value, type) else type(value)
    module = sys.modules.get(kind.__module__)  # a script that was run by path has none
    return module is None or kind.__module__ == "__main__" or _is_users_module(module)


def _users_module_source(name: str) -> str:
    """For an import inside a function, which may not have happened yet."""
    spec = PathFinder.find_spec(name)
    file = spec and spec.origin
    is_theirs = file and file.endswith(".py") and is_users(file)
    return ast.unparse(ast.parse(Path(str(file)).read_bytes())) if is_theirs else ""


def _source(function: FunctionType) -> str:
    """Without comments or layout; empty if it was typed in."""
    with contextlib.suppress(OSError, TypeError, SyntaxError):
        return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    return ""


def _digest(facts: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(facts)).encode(errors="replace")).hexdigest()[:16]
