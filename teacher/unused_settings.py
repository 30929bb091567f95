"""Attributes of a problem that look like settings, and have no effect."""

import dis
import logging
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any

from teacher.problem import Problem, defines, is_set

log = logging.getLogger("teacher")

_SETTINGS = tuple(Problem.__annotations__)
_METHODS = tuple(name for name, value in vars(Problem).items() if isinstance(value, FunctionType))
_ARGUMENTS = ("timeout", "memory", "n_jobs")  # of `learn`


def unused_settings(problem: Problem) -> list[str]:
    """A sentence on each. An attribute that the problem's own code reads is the user's own."""
    doubts = dict(_without_effect(problem)) | dict(_unknown(problem))
    read = _names_read(problem) if doubts else set()
    owner = type(problem).__name__
    return [
        f"{owner}: `{name}` has no effect; {doubts[name]}" for name in doubts if name not in read
    ]


def warn_of_unused_settings(problem: Problem) -> None:
    for sentence in unused_settings(problem):
        log.warning("%s.", sentence)


def _without_effect(problem: Problem) -> Iterator[tuple[str, str]]:
    if not problem.effort_rules().cutoff:
        needs = 'a `solve` that takes `cap`, or the objective "cpu_time" or "wall_time"'
        if problem.cutoff is not None:
            yield "cutoff", f"it needs {needs}"
        for name in ("penalty", "capping"):
            value = getattr(problem, name)
            if is_set(problem, name) and value is not None and value is not False:
                yield name, f"it needs a `cutoff`, with {needs}"
    if problem.noise == "none" and problem.best_of > 1:
        yield "best_of", 'with noise = "none", every seed gives the same result'
    if problem.writes and not defines(problem, "write"):
        yield "writes", "it needs a method `write`"


def _unknown(problem: Problem) -> Iterator[tuple[str, str]]:
    members = {name: value for kind in _classes(problem) for name, value in vars(kind).items()}
    for name, value in (members | vars(problem)).items():
        if name.startswith("_") or hasattr(Problem, name) or name in _SETTINGS:
            continue
        if name in _ARGUMENTS:
            yield name, "pass it to `learn`, or as an option of the command"
        # A user's own methods are often called from elsewhere, so they must be nearer.
        known, nearness = (_METHODS, 0.9) if callable(value) else (_SETTINGS, 0.8)
        for meant in get_close_matches(name.lower(), known, 1, nearness):
            if not is_set(problem, meant):
                yield name, f"did you mean `{meant}`? If it is your own, start its name with _"


def _classes(problem: Problem) -> list[type]:
    return [kind for kind in reversed(type(problem).__mro__) if kind not in Problem.__mro__]


def _names_read(problem: Problem) -> set[str]:
    """The attributes that are read by its methods, or by the functions that those name."""
    waiting = [value for owner in (problem, *_classes(problem)) for value in vars(owner).values()]
    read, seen = set(), set()
    while waiting:
        function = _unwrapped(waiting.pop())
        if not isinstance(function, FunctionType) or function in seen:
            continue
        seen.add(function)
        for step in _instructions(function.__code__):
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                read.add(step.argval)
            elif step.opname == "LOAD_GLOBAL":
                waiting.append(function.__globals__.get(step.argval))
    return read


def _unwrapped(value: Any) -> Any:
    match value:
        case property(fget=function) | cached_property(func=function):
            return function
        case FunctionType() | classmethod() | staticmethod():
            return getattr(value, "__wrapped__", value)
    return value


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield from _instructions(step.argval) if isinstance(step.argval, CodeType) else [step]
