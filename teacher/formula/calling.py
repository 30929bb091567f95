"""Calling a formula by keyword from Python, where the overhead can cost more than the sums."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from teacher.formula.program import Program, encode

_SCALARS = frozenset({float, int, bool, *np.sctypeDict.values()})
# Python itself then matches the keywords, and names any that is missing or misspelt.
_KEYWORD_CALL = """
def bind(_expression):
    def formula(*, {names}):
        if {are_scalars}:
            return _expression.function({names})
        return _on_arrays(_expression.program, _expression.variables_read, ({names},))
    formula.__qualname__ = "formula"
    return formula
"""


@cache
def keyword_binder(variables: tuple[str, ...]) -> Callable[[Any], Callable[..., Any]]:
    """What turns any expression over these variables into a keyword-only function."""
    are_scalars = " and ".join(f"_type({name}) in _scalars" for name in variables)
    scope: dict[str, Any] = {"_type": type, "_scalars": _SCALARS, "_on_arrays": _on_arrays}
    exec(_KEYWORD_CALL.format(names=", ".join(variables), are_scalars=are_scalars), scope)
    return scope["bind"]


def _on_arrays(program: Program, rows: Sequence[int], inputs: Sequence[Any]) -> Any:
    try:
        shape = np.broadcast(*inputs).shape
    except ValueError:  # too many for that quick way, or shapes to complain about
        shape = np.broadcast_shapes(*map(np.shape, inputs))
    table, scores = np.empty((len(inputs), *shape)), np.empty(shape)
    for row in rows:
        table[row] = inputs[row]
    if len(shape) == 1:
        _interpreter()(program, table, shape[0], scores)
        return scores
    _interpreter()(program, table.reshape(len(inputs), scores.size), scores.size, scores.ravel())
    is_array = shape or any(isinstance(value, np.ndarray) for value in inputs)
    return scores if is_array else float(scores)


@cache
def _interpreter() -> Callable[..., None]:
    """The kernel for exactly our types: finding out a Program's takes numba over a microsecond."""
    import numba

    from teacher.formula.interpreter import evaluate_formula

    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return evaluate_formula
    example = encode([0.0], ["x"], (0.0, 1.0)), np.empty((2, 2)), 2, np.empty(2)
    return evaluate_formula.compile(tuple(map(numba.typeof, example)))
