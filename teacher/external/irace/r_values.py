"""The values of R's constant expressions. Every value is a vector, as in R."""

import math
import operator
import os
from collections.abc import Callable, Mapping
from itertools import cycle, islice

import numpy as np

from teacher.errors import InputError
from teacher.external.irace.r_syntax import Call, Name, Scalar, Tree
from teacher.external.words import number_in

Vector = tuple[Scalar, ...]
MAX_ITEMS, MAX_CHARACTERS = 10**6, 10**8

CONSTANTS: dict[str, Vector] = {"T": (True,), "F": (False,), "pi": (math.pi,)}
ARITHMETIC: dict[str, Callable[..., float]] = {
    "+": lambda left, right=0.0: left + right,
    "-": lambda left, right=None: -left if right is None else left - right,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "%%": operator.mod,
    "%/%": operator.floordiv,
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "round": lambda number, digits=0: round(number, int(digits)),
    "floor": np.floor,
    "ceiling": np.ceil,
    "trunc": np.trunc,
    "abs": abs,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "log2": math.log2,
    "log10": math.log10,
}
_SEPARATORS = {"paste": " ", "paste0": "", "file.path": "/"}
_OF_VECTORS: dict[str, Callable[..., Vector]] = {
    "as.character": lambda items: tuple(map(as_text, items)),
    "as.numeric": lambda items: tuple(number_in(as_text(item)) for item in items),
    "as.integer": lambda items: tuple(map(_integer, items)),
    "seq": lambda first, last=None: _run(*map(as_number, (first, last) if last else ((1,), first))),
    "seq_len": lambda last: _run(1.0, as_number(last)),
    "rep": lambda items, times: _repeated(items, as_number(times)),
    "path.expand": lambda paths: tuple(os.path.expanduser(as_text(path)) for path in paths),  # noqa: PTH111
    "Sys.getenv": lambda name, unset=("",): (os.environ.get(as_text(only(name)), only(unset)),),
    "detectCores": lambda: (os.cpu_count(),),
}


def evaluate(tree: Tree, variables: Mapping[str, Vector] = CONSTANTS) -> Vector:
    match tree:
        case Name(name):
            if name not in variables:
                raise InputError(
                    f"`{name}` is not set; text needs quotes, and TRUE and FALSE capitals"
                )
            return variables[name]
        case Call("c" | "list", parts):
            return _combined([evaluate(part, variables) for part in parts])
        case Call(":", (first, last)):
            return _run(*(as_number(evaluate(end, variables)) for end in (first, last)))
        case Call("paste", (*parts, Call("=", (Name("sep"), between)))):
            separator = as_text(only(evaluate(between, variables)))
            return _pasted([evaluate(part, variables) for part in parts], separator)
        case Call(function, parts) if function in _SEPARATORS:
            return _pasted([evaluate(part, variables) for part in parts], _SEPARATORS[function])
        case Call("getwd", ()) if "getwd()" in variables:
            return variables["getwd()"]
        case Call(function, parts) if function in _OF_VECTORS:
            vectors = [evaluate(_unnamed(part), variables) for part in parts]
            try:
                return _OF_VECTORS[function](*vectors)
            except TypeError:
                raise needs_r(function) from None
        case Call(function, parts) if function in ARITHMETIC:
            numbers = [as_number(evaluate(part, variables)) for part in parts]
            try:
                return (float(ARITHMETIC[function](*numbers)),)
            except (ArithmeticError, TypeError, ValueError):
                raise InputError(f"cannot compute `{function}` of {numbers}") from None
        case Call(function):
            raise needs_r(function)
    return (tree,)


def needs_r(function: str) -> InputError:
    return InputError(f"cannot read `{function}` here, and teacher runs no R code")


def only(vector: Vector) -> Scalar:
    if len(vector) != 1:
        raise InputError(f"expected one value, not {len(vector)}")
    return vector[0]


def as_number(vector: Vector) -> float:
    value = only(vector)
    if value is None or isinstance(value, str):
        raise InputError(f"expected a number, not {as_text(value)!r}")
    return float(value)


def as_text(value: Scalar) -> str:
    """R's `as.character`: 15 significant digits, with an exponent if that is shorter."""
    if value is None or isinstance(value, bool):
        return "NA" if value is None else str(value).upper()
    if isinstance(value, str | int):
        return str(value)
    if math.isinf(value):
        return str(value).title()
    with_exponent = np.format_float_scientific(float(f"{value:.15g}"), trim="-")
    return min(without_exponent(value), with_exponent, key=len)


def without_exponent(number: float) -> str:
    return np.format_float_positional(float(f"{number:.15g}") + 0.0, trim="-")


def _unnamed(argument: Tree) -> Tree:
    """Without a name that only restates its position."""
    match argument:
        case Call("=", (Name("unset" | "times"), value)):
            return value
    return argument


def _integer(item: Scalar) -> int | None:
    number = number_in(as_text(item))
    return None if number is None or math.isinf(number) else int(number)


def _repeated(items: Vector, times: float) -> Vector:
    _check_size(max(len(items), 1) * abs(times))
    return items * int(times)


def _combined(vectors: list[Vector]) -> Vector:
    """One text among the items makes all text, and one real makes all real."""
    _check_size(sum(map(len, vectors)))
    items = [item for vector in vectors for item in vector]
    kinds = set(map(type, items))
    conversions: dict[type, Callable[..., Scalar]] = {str: as_text, float: float, int: int}
    convert = next((conversions[kind] for kind in conversions if kind in kinds), bool)
    return tuple(None if item is None else convert(item) for item in items)


def _run(first: float, last: float) -> Vector:
    _check_size(abs(last - first))
    start, direction = int(first) if first.is_integer() else first, 1 if first <= last else -1
    return tuple(start + direction * step for step in range(int(abs(last - first) + 1e-10) + 1))


def _pasted(vectors: list[Vector], separator: str) -> Vector:
    """Shorter vectors repeat."""
    count = max(map(len, vectors), default=0)
    _check_size(count * len(vectors) / 10)
    columns = [list(map(as_text, vector)) for vector in vectors if vector]
    if count * sum(max(map(len, c)) + len(separator) for c in columns) > MAX_CHARACTERS:
        raise InputError(f"a value is longer than the limit of {MAX_CHARACTERS:,} characters")
    return tuple(map(separator.join, islice(zip(*map(cycle, columns), strict=False), count)))


def _check_size(items: float) -> None:
    if not items <= MAX_ITEMS:
        raise InputError(f"a vector is longer than the limit of {MAX_ITEMS:,} items")
