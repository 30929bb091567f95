"""Formulas in sympy, for the user to work with."""

import operator
import sys
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import sympy

from teacher.formula.operators import OPERATORS, REDUCTIONS, ROW_REDUCTIONS, Reduction
from teacher.formula.tree import Step

_ORDINARY: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
    "min": lambda a, b: sympy.Min(a, b, evaluate=a.is_Number and b.is_Number),
    "max": lambda a, b: sympy.Max(a, b, evaluate=a.is_Number and b.is_Number),
    "abs": lambda a: sympy.Abs(a, evaluate=False),
    "sqrt": sympy.sqrt,
    "log": sympy.log,
    "exp": sympy.exp,
    "sin": sympy.sin,
    "cos": sympy.cos,
    "tanh": sympy.tanh,
    "pow": sympy.Pow,
}


def _exact_function(name: str, symbol: str) -> Any:
    """A sympy function that stays symbolic until it meets numbers, then is the operator itself."""
    function = OPERATORS[symbol].function

    def on_numbers(cls: Any, *operands: Any) -> Any:
        if all(operand.is_comparable for operand in operands):
            return _number(function(*map(float, operands)))
        return None

    for_lambdify = staticmethod(np.vectorize(function, otypes=[float]))
    members = {"eval": classmethod(on_numbers), "_imp_": for_lambdify, "is_extended_real": True}
    globals()[name] = type(sympy.Function)(name, (sympy.Function,), members)  # pickle looks here
    return globals()[name]


def _reducing_function(name: str, reduction: Reduction, axis: int) -> Any:
    """For `lambdify`, options lie along the first axis, and a row's entries along the second."""
    fold, arity = reduction.fold.function, reduction.fold.arity

    def of_line(line: np.ndarray) -> list[float]:
        there = line[line == line].tolist()

        def result(own: float) -> float:
            start = 0.0 if reduction.averages else reduction.neutral
            total = reduce(lambda total, other: fold(*(total, other, own)[:arity]), there, start)
            return total / (len(there) if reduction.averages else 1) if there else 0.0

        return [result(0.0)] if reduction.is_shared else list(map(result, line))

    def on_arrays(values: Any) -> np.ndarray:
        array = np.array(values, float, ndmin=axis + 1)
        if not array.shape[0] or (axis == 0 and not array.size):  # numpy refuses to have no lines
            return array
        return np.apply_along_axis(of_line, axis, array)

    members = {"_imp_": staticmethod(on_arrays), "is_extended_real": True}
    globals()[name] = type(sympy.Function)(name, (sympy.Function,), members)
    return globals()[name]


_ORDINARY |= {
    name: _reducing_function(name, reduction, axis)
    for axis, reductions in enumerate([REDUCTIONS, ROW_REDUCTIONS])
    for name, reduction in reductions.items()
}

# Piecewise would do for one operator, but nested in conditions it grows exponentially.
_EXACT_NAMES = {
    "/": "safe_div", "log": "safe_log", "exp": "safe_exp", "pow": "safe_pow", "if": "if_else",
    "sin": "safe_sin", "cos": "safe_cos",
    "<": "is_lt", ">": "is_gt", "<=": "is_le", ">=": "is_ge", "==": "is_eq", "!=": "is_ne",
}  # fmt: skip
_EXACT = {symbol: _exact_function(name, symbol) for symbol, name in _EXACT_NAMES.items()}


def to_sympy(steps: Sequence[Step], bounds: tuple[float, float] | None, protected: bool) -> Any:
    def apply(name: str, *operands: Any) -> Any:
        is_safe = name == "/" and operands[1].is_Number and operands[1] != 0
        if name not in _ORDINARY or (protected and name in _EXACT and not is_safe):
            return _EXACT[name](*operands)
        if protected and name == "sqrt":
            return sympy.sqrt(_ORDINARY["abs"](*operands))
        try:
            return _ORDINARY[name](*operands)
        except (TypeError, ValueError):  # such as min(x, 1 / 0), which has no value in algebra
            return sympy.nan

    values: list[Any] = []
    for step in steps:
        if isinstance(step, tuple):
            values.append(apply(step[0], *(values[index] for index in step[1:])))
        else:
            values.append(sympy.Symbol(step) if isinstance(step, str) else _number(step))
    result = values[-1]
    for name, bound in zip(("max", "min"), bounds or (), strict=False):
        if abs(bound) < sys.float_info.max:
            result = apply(name, result, _number(bound))
    return result


def _number(value: float) -> Any:
    is_whole = value.is_integer() and abs(value) < 2**53
    return sympy.Integer(int(value)) if is_whole else sympy.Float(value)
