"""Calling a formula by keyword from Python, where the overhead can cost more than the sums."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from teacher.formula.program import BLOCK, MAX_STEPS, encode

_SCALARS = frozenset({float, int, bool, *np.sctypeDict.values()})
# Python itself then matches the keywords, and names any that is missing or misspelt. No variable
# starts with an underscore.
_KEYWORD_CALL = """
def bind(_expression):
    _function, _program = _expression.function, _expression.program
    _is_relative = _expression.is_relative

    def formula(*, {names}):
        if {are_scalars}:
            return _function({names})
        _shape = {first}.shape if {are_alike} else _common_shape({names})
        if _len(_shape) != 1:
            return _flattened(_expression, _shape, ({names},))
        _count = _shape[0]
        _table, _scores = _empty(({rows}, _count)), _empty(_count)
        {fill}
        _run, _values = _interpreter()
        if _is_relative:
            _values = _empty((_len(_program.code), _count))
        _run(_program, _table, _count, _scores, _values)
        return _scores
    formula.__qualname__ = "formula"
    return formula
"""


@cache
def keyword_binder(
    variables: tuple[str, ...], read: tuple[int, ...]
) -> Callable[[Any], Callable[..., Any]]:
    """What turns any expression that reads these of the variables into a keyword-only function."""
    types = " is ".join(f"_type({name})" for name in variables)
    shapes = " == ".join(f"{name}.shape" for name in variables)
    source = _KEYWORD_CALL.format(
        names=", ".join(variables),
        first=variables[0],
        rows=len(variables),
        are_scalars=" and ".join(f"_type({name}) in _scalars" for name in variables),
        are_alike=f"{types} is _ndarray and {shapes}",
        fill="; ".join(f"_table[{row}] = {variables[row]}" for row in read),
    )
    scope: dict[str, Any] = {"_type": type, "_len": len, "_scalars": _SCALARS}
    scope |= {"_ndarray": np.ndarray, "_empty": np.empty, "_interpreter": _interpreter}
    scope |= {"_common_shape": _common_shape, "_flattened": _flattened}
    exec(source, scope)
    return scope["bind"]


def _common_shape(*inputs: Any) -> tuple[int, ...]:
    try:
        return np.broadcast(*inputs).shape
    except ValueError:  # too many for that quick way, or shapes to complain about
        return np.broadcast_shapes(*map(np.shape, inputs))


def _flattened(expression: Any, shape: tuple[int, ...], inputs: Sequence[Any]) -> Any:
    """The call on arrays of no dimension or of several."""
    table, scores = np.empty((len(inputs), *shape)), np.empty(shape)
    for row in expression.variables_read:
        table[row] = inputs[row]
    run, values = _interpreter()
    if expression.is_relative:  # the last axis has the options of a decision
        values = np.empty((len(expression.steps), shape[-1] if shape else 1))
    flat = table.reshape(len(inputs), scores.size)
    run(expression.program, flat, scores.size, scores.ravel(), values)
    is_array = shape or any(isinstance(value, np.ndarray) for value in inputs)
    return scores if is_array else float(scores)


@cache
def _interpreter() -> tuple[Callable[..., None], np.ndarray]:
    """The kernel for exactly our types, and room for any formula's steps.

    Finding out a Program's type takes numba over a microsecond. All calls can share the room,
    because the kernel holds the GIL, and it takes memory only as far as it is used.
    """
    import numba

    from teacher.formula.interpreter import run_program

    values = np.empty((MAX_STEPS, BLOCK))
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return run_program, values
    example = encode([0.0], ["x"], (0.0, 1.0)), np.empty((2, 2)), 2, np.empty(2), values
    return run_program.compile(tuple(map(numba.typeof, example))), values
