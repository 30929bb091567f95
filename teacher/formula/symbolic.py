"""Formulas in sympy: for the user to work with, and for shortening."""

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
import sympy

from teacher.formula.operators import OPERATORS, REDUCTIONS
from teacher.formula.program import Step
from teacher.formula.tree import Tree, is_within_limits

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
}
_ORDINARY: dict[str, Callable[..., Any]] = {
    **_ARITHMETIC,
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
    **{name: sympy.Function(name) for name in REDUCTIONS},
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


def rewritings(tree: Tree) -> Iterator[Tree]:
    """Forms of the tree that ordinary algebra holds equal. Protected operators may disagree."""
    expression = _to_algebra(tree)
    if expression.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
        return
    forms = [expression, sympy.factor_terms(expression)]
    if sympy.count_ops(expression) <= 15:  # expansion is exponential in the worst case
        forms.append(sympy.expand(expression))
    yield from filter(is_within_limits, map(_from_algebra, forms))


def _number(value: float) -> Any:
    is_whole = value.is_integer() and abs(value) < 2**53
    return sympy.Integer(int(value)) if is_whole else sympy.Float(value)


def _to_algebra(tree: Tree) -> Any:
    if isinstance(tree, tuple):
        apply = _ARITHMETIC.get(tree[0]) or sympy.Function(tree[0])
        return apply(*map(_to_algebra, tree[1:]))
    return sympy.Symbol(tree) if isinstance(tree, str) else _number(tree)


def _from_algebra(expression: Any) -> Tree:
    if expression.is_Number:
        return float(f"{float(expression):.12g}")
    if expression.is_Symbol:
        return expression.name
    if expression.is_Add:
        first, *rest = sorted(expression.as_ordered_terms(), key=_is_negative)
        tree = _from_algebra(first)
        for term in rest:
            sign, size = ("-", -term) if _is_negative(term) else ("+", term)
            tree = (sign, tree, _from_algebra(size))
        return tree
    if expression.is_Mul or expression.is_Pow:
        return _from_product(expression)
    return (expression.func.__name__, *map(_from_algebra, expression.args))


def _from_product(expression: Any) -> Tree:
    coefficient, rest = expression.as_coeff_Mul()
    above = [] if abs(float(coefficient)) == 1 else [_from_algebra(coefficient)]
    below: list[Tree] = []
    for factor in rest.as_ordered_factors():
        base, power = factor.as_base_exp()
        (above if power > 0 else below).extend([_from_algebra(base)] * abs(int(power)))
    tree = _product(above)
    if float(coefficient) == -1:
        tree = ("neg", tree) if above else -1.0
    return ("/", tree, _product(below)) if below else tree


def _product(factors: list[Tree]) -> Tree:
    return reduce(lambda left, right: ("*", left, right), factors) if factors else 1.0


def _is_negative(term: Any) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)
