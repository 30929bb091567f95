"""A formula as the source of a Python or C function that needs no library of ours."""

import ast
import keyword
import re
import sys
from collections.abc import Sequence

from teacher.errors import InputError
from teacher.formula.operators import CLIP, MATH, OPERATORS, SIGNS
from teacher.formula.program import Step

_C_RESERVED = re.compile(
    r"alignas|alignof|asm|auto|bool|case|char|const|constexpr|default|do|double|enum|extern|fabs|"
    r"false|goto|inline|int|linux|long|math_errhandling|nullptr|register|restrict|short|signed|"
    r"sizeof|static|static_assert|struct|switch|thread_local|true|typedef|typeof|union|unix|"
    r"unsigned|void|volatile|[A-Z][A-Z0-9]*_\w+|NAN|INFINITY|MAXFLOAT"
)
_ENDS = ("_low", "_high")  # no variable starts with an underscore
_WHY_CLIP = "Keep the result in this range, also after an overflow. NaN becomes _low."


def python_source(
    name: str, text: str, steps: Sequence[Step], variables: Sequence[str], bounds: Sequence[float]
) -> str:
    _check_function_name(name)
    assignments, result = _assignments(steps, {v: v for v in variables})
    needed = sorted({step[0] for step in steps if isinstance(step, tuple)} & MATH.keys())
    lines = [f"from math import {', '.join(needed)}", "", ""] if needed else []
    lines += [f"def {name}({', '.join(variables)}):", f'    """{text}"""']
    # Whole numbers and numpy scalars would overflow or round in their own ways.
    lines += [f"    {v} = float({v})" for v in variables if v in steps]
    lines += [f"    {target} = {source}" for target, source in assignments]
    lines += [f"    # {_WHY_CLIP}"]
    lines += [f"    {end} = {value!r}  # {what}" for end, value, what in _ends(bounds)]
    return "\n".join([*lines, f"    return {result}", ""])


def c_source(
    name: str, text: str, steps: Sequence[Step], variables: Sequence[str], bounds: Sequence[float]
) -> str:
    _check_function_name(name, is_reserved=bool(_C_RESERVED.fullmatch(name)))
    names = {v: f"_v{i}" if _C_RESERVED.fullmatch(v) else v for i, v in enumerate(variables)}
    assignments, result = _assignments(steps, names)
    parameters = ", ".join(f"double {v}" for v in names.values())
    lines = ["#include <math.h>", "", f"/* {text} */", f"double {name}({parameters}) {{"]
    lines += [f"    (void){names[v]};" for v in variables if v not in steps]
    lines += [f"    const double {target} = {_as_c(source)};" for target, source in assignments]
    lines += [f"    /* {_WHY_CLIP} */"]
    lines += [f"    const double {end} = {v!r}; /* {what} */" for end, v, what in _ends(bounds)]
    return "\n".join([*lines, f"    return {_as_c(result)};", "}", ""])


def _check_function_name(name: str, is_reserved: bool = False) -> None:
    if is_reserved or not name.isidentifier() or name in {*keyword.kwlist, *MATH, "abs", "float"}:
        raise InputError(f"{name!r} cannot be the name of an exported function")


def _ends(bounds: Sequence[float]) -> list[tuple[str, float, str]]:
    """The name, the value and the meaning of each end of the result's range."""
    no_bound = {-sys.float_info.max: "lowest", sys.float_info.max: "highest"}
    return [
        (end, x, f"the {no_bound[x]} finite float" if x in no_bound else "the formula's bound")
        for end, x in zip(_ENDS, bounds, strict=True)
    ]


def _assignments(steps: Sequence[Step], names: dict[str, str]) -> tuple[list[tuple[str, str]], str]:
    """Python code for each operator's step, and for the result."""
    values: list[str] = []
    assignments: list[tuple[str, str]] = []
    for step in steps:
        if isinstance(step, tuple):
            target = f"_t{len(assignments) + 1}"
            assignments.append((target, OPERATORS[step[0]].source([values[i] for i in step[1:]])))
            values.append(target)
        else:
            values.append(names[step] if isinstance(step, str) else repr(step))
    return assignments, CLIP.source([values[-1], *_ENDS])


def _as_c(source: str) -> str:
    def convert(node: ast.expr) -> str:
        match node:
            case ast.IfExp(condition, then, otherwise):
                return f"{convert(condition)} ? {convert(then)} : {convert(otherwise)}"
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return f"{convert(left)} {SIGNS[type(sign)]} {convert(right)}"
            case ast.UnaryOp(_, ast.UnaryOp() as negative):
                return f"-({convert(negative)})"
            case ast.Call(ast.Name(function), [operand]):
                return f"{'fabs' if function == 'abs' else function}({convert(operand)})"
        return ast.unparse(node)

    return convert(ast.parse(source, mode="eval").body)
