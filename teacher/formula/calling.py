"""Calling a formula by keyword from Python, where the overhead can cost more than the sums."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from teacher.errors import InputError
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
_MATRIX_CALL = """
def bind(_expression):
    _program = _expression.program

    def formula(*, {names}):
        if not ({are_plain}):
            {names}, = _plain(_expression, ({names},))
        _count = _len({first})
        _table, _scores = _empty(({rows}, _count)), _empty(_count)
        {fill}
        try:
            _matrix_interpreter({matrix_count})(_program, _table, _count, _scores, ({matrices},))
        except _ValueError as _error:
            raise _InputError(f"{{_error}}: {widths}") from None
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
        are_scalars=" and ".join(f"_type({name}) in _SCALARS" for name in variables),
        are_alike=f"{types} is _ndarray and {shapes}",
        fill="; ".join(f"_table[{row}] = {variables[row]}" for row in read),
    )
    return _binder(source)


@cache
def matrix_binder(
    variables: tuple[str, ...], matrices: tuple[str, ...], read: tuple[int, ...]
) -> Callable[[Any], Callable[..., Any]]:
    """The same for expressions over variables and matrices."""
    count = f"_len({matrices[0]})"
    tests = [
        f"_type({m}) is _ndarray and {m}.dtype is _float and {m}.ndim == 2 and _len({m}) == {count}"
        for m in matrices
    ]
    tests += [
        f"({v}.shape == ({count},) if _type({v}) is _ndarray else _type({v}) in _SCALARS)"
        for v in variables
    ]
    source = _MATRIX_CALL.format(
        names=", ".join(variables + matrices),
        are_plain=" and ".join(tests),
        first=matrices[0],
        rows=len(variables),
        fill="; ".join(f"_table[{row}] = {v}" for row, v in enumerate(variables) if row in read),
        matrix_count=len(matrices),
        matrices=", ".join(matrices),
        widths=", ".join(f"{m} has {{{m}.shape[1]}}" for m in matrices),
    )
    return _binder(source)


def _binder(source: str) -> Callable[[Any], Callable[..., Any]]:
    """The `bind` of a filled-in template, which sees this module's names."""
    scope: dict[str, Any] = globals() | {"_type": type, "_len": len, "_ValueError": ValueError}
    scope |= {"_ndarray": np.ndarray, "_empty": np.empty, "_float": np.dtype(float)}
    scope |= {"_InputError": InputError}
    exec(source, scope)
    return scope["bind"]


def _plain(expression: Any, inputs: Sequence[Any]) -> list[Any]:
    """The inputs, checked, with the matrices as floats. One that is not read loses its columns."""
    gene, read = expression.formula, expression.variables_read
    given, counts = dict(zip(gene.inputs, inputs, strict=True)), dict[str, int]()
    for place, (name, value) in enumerate(given.items()):
        is_matrix = name in gene.matrices
        if is_matrix and callable(value):
            if place not in read and counts:  # or it is all that tells the number of options
                continue
            value = value()
        given[name] = array = _checked(name, value, is_matrix)
        if array.ndim:
            counts[name] = len(array)
    count, *others = set(counts.values())
    if others:
        found = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise InputError(f"give a number or a row for each option, but {found}")
    for place, name in enumerate(gene.matrices, len(gene.variables)):
        given[name] = np.asarray(given[name], float) if place in read else np.empty((count, 0))
    return list(given.values())


def _checked(name: str, value: Any, is_matrix: bool) -> np.ndarray:
    try:
        if isinstance(value, np.ma.MaskedArray):
            value = np.ma.filled(value.astype(float), np.nan)
        is_typed = type(value) is np.ndarray and value.dtype != object
        array = value if is_typed else np.asarray(value, float)
        if is_matrix and array.shape == (0,):  # an empty list of rows
            return array.reshape(0, 0)
        if value is None:  # which numpy takes for NaN
            found = "it is None"
        elif (array.ndim == 2 if is_matrix else array.ndim < 2) and array.dtype.kind in "fiub":
            return array
        else:
            found = f"it has the shape {array.shape} and the type {array.dtype}"
    except (TypeError, ValueError):
        found = f"this {type(value).__name__} is no array of numbers"
    if is_matrix:
        raise InputError(
            f"the matrix {name} needs a row of numbers for each option, but {found}; "
            "give a dense array of two dimensions, and fill up short rows with NaN"
        )
    raise InputError(f"the variable {name} needs one number, or one for each option, but {found}")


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
    """The kernel without matrices, and room for any formula's steps.

    All calls can share the room, because the kernel holds the GIL, and it takes memory only as far
    as it is used.
    """
    from numba import float64

    from teacher.formula.interpreter import run_program

    return _typed(run_program, float64[:, ::1]), np.empty((MAX_STEPS, BLOCK))


@cache
def _matrix_interpreter(matrices: int) -> Callable[..., None]:
    """The kernel for so many matrices, however they lie in memory."""
    from numba import types

    from teacher.formula.interpreter import run_with_matrices

    matrix = types.Array(types.float64, 2, "A", readonly=True)
    return _typed(run_with_matrices, types.UniTuple(matrix, matrices))


def _typed(kernel: Any, last: Any) -> Callable[..., None]:
    """A kernel for exactly our types, as numba takes over a microsecond to find a Program's."""
    import numba

    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return kernel
    example = encode([0.0], ["x"], (0.0, 1.0)), np.empty((2, 2)), 2, np.empty(2)
    return kernel.compile((*map(numba.typeof, example), last))
