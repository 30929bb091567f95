"""Noticing that a solver was edited."""

import ast
import contextlib
import hashlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any

from teacher.problem import Problem
from teacher.sources import is_users

_DEEPEST = 4  # of the containers and objects in which constants are looked for
_LONGEST = 1000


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


class _Reach:
    """Follows the names in the user's code, from the problem's methods on."""

    def __init__(self, problem: Problem) -> None:
        self._sources: dict[FunctionType, str] = {}
        self._names: set[str] = set()
        self._owners: dict[int, Any] = {id(problem): problem}
        self._values: dict[tuple[str, int], Any] = {}
        self._visit(problem.solve)
        self._visit(problem.subdomains)
        known = -1
        while known < (known := len(self._values)):
            for key, owner in list(self._owners.items()):
                for name in list(self._names):
                    self._note(name, key, inspect.getattr_static(owner, name, None))

    def facts(self) -> list[str]:
        """A name that the code assigns to or calls a method of is its state, not a constant."""
        code = "\n".join(self._sources.values())
        changed = r"(\w+)(?:\[.*\])? [-+*/|]= |\.(\w+) = |(\w+)\[.*\] = |(?:global|nonlocal) (\w+)"
        changed += r"|(\w+)\.(?:append|add|update|setdefault|pop|extend|clear|remove|insert)\("
        state = {name for found in re.findall(changed, code) for name in found}
        constants = (
            (name, value) for (name, _), value in self._values.items() if name not in state
        )
        return [*self._sources.values(), *{f"{n} {x}" for n, v in constants for x in _plain(v)}]

    def _note(self, name: str, owner: int, value: Any) -> None:
        if value is not None and (name, owner) not in self._values:
            self._values[name, owner] = value
            self._visit(value)

    def _visit(self, value: Any, depth: int = 0) -> None:
        if isinstance(value, dict | list | tuple) and depth < _DEEPEST and len(value) < _LONGEST:
            for each in value.values() if isinstance(value, dict) else value:
                self._visit(each, depth + 1)
        elif isinstance(value, partial):
            self._visit(value.func)
        elif (
            function := _users_function(
                inspect.unwrap(getattr(value, "fget", value))
                if isinstance(value, property) or hasattr(type(value), "cache_info")
                else value
            )
        ) and function not in self._sources:
            self._sources[function] = source = _source(function)
            self._names |= (
                names := {*re.findall(r"\w+", source), "__init__", "__call__", "__version__"}
            )
            scope = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
            for name in names:
                self._note(name, id(function), scope.get(name))
        elif isinstance(value, ModuleType) or _is_users_class(
            value if isinstance(value, type) else type(value)
        ):
            self._owners.setdefault(id(value), value)


def _plain(value: Any, depth: int = 0) -> Iterator[str]:
    """Its numbers and words, but no path: a study may move."""
    if isinstance(value, dict | list | tuple) and depth < _DEEPEST and len(value) < _LONGEST:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from (
                f"{key if isinstance(key, int | str) else ''} {x}" for x in _plain(each, depth + 1)
            )
    elif isinstance(value, int | float) or (
        isinstance(value, str) and not PurePath(value).is_absolute()
    ):
        yield repr(value)


def _users_function(value: Any) -> FunctionType | None:
    function = getattr(value, "py_func", getattr(value, "__func__", value))
    is_theirs = isinstance(function, FunctionType) and is_users(function.__code__.co_filename)
    return function if is_theirs else None


def _is_users_class(kind: type) -> bool:
    return any(
        isinstance(each, FunctionType) and _users_function(each) for each in vars(kind).values()
    )


def _source(function: FunctionType) -> str:
    """Without comments or layout; empty if it was typed in."""
    with contextlib.suppress(OSError, TypeError, SyntaxError):
        return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    return ""


def _digest(facts: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(facts)).encode(errors="replace")).hexdigest()[:16]
