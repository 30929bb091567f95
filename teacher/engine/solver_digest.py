"""Noticing that a solver's code was edited."""

import ast
import contextlib
import hashlib
import inspect
import re
import textwrap
from types import FunctionType, ModuleType
from typing import Any

from teacher.problem import Problem
from teacher.sources import is_users


def solver_digest(problem: Problem) -> str:
    """Changes with the code of `solve`, and of the user's functions that it is seen to call."""
    sources: dict[FunctionType, str] = {}

    def visit(value: Any) -> None:
        function = getattr(value, "py_func", getattr(value, "__func__", value))
        if not isinstance(function, FunctionType) or function in sources:
            return
        if not is_users(function.__code__.co_filename):
            return
        sources[function] = source = _source(function)
        names = set(re.findall(r"\w+", source))
        named = [function.__globals__.get(name) for name in names]
        for owner in (problem, *(each for each in named if isinstance(each, ModuleType | type))):
            named += [inspect.getattr_static(owner, name, None) for name in names]
        for each in filter(callable, named):
            visit(each)

    visit(problem.solve)
    return hashlib.sha256("\n".join(sorted(sources.values())).encode()).hexdigest()[:16]


def _source(function: FunctionType) -> str:
    """Without comments or layout; empty if it was typed in."""
    with contextlib.suppress(OSError, TypeError, SyntaxError):
        return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    return ""
