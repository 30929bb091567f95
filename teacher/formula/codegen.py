"""A formula as the source of a Python or C function that needs no library of ours."""

import ast
import keyword
import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from teacher.errors import InputError
from teacher.formula.operators import CLIP, MATH, OPERATORS, REDUCTIONS, SIGNS, Reduction
from teacher.formula.program import Step

_C_RESERVED = re.compile(
    r"alignas|alignof|asm|auto|bool|case|char|const|constexpr|default|do|double|enum|extern|fabs|"
    r"false|goto|inline|int|linux|long|pow|math_errhandling|nullptr|register|restrict|short|signed|"
    r"sizeof|static|static_assert|struct|switch|thread_local|true|typedef|typeof|union|unix|"
    r"unsigned|void|volatile|[A-Z][A-Z0-9]*_\w+|NAN|INFINITY|MAXFLOAT"
)
_EACH = "for _i in _range(_count)"
_ENDS = ("_low", "_high")  # no variable starts with an underscore
_WHY_CLIP = "Keep the result in this range, also after an overflow. NaN becomes _low."


def python_source(
    name: str,
    text: str,
    steps: Sequence[Step],
    variables: Sequence[str],
    bounds: Sequence[float],
    is_decision: bool,
) -> str:
    _check_function_name(name)
    assignments, result = _assignments(steps, {v: v for v in variables}, is_decision)
    needed = sorted({f for each in assignments for f in MATH if f"{f}(" in each.source})
    lines = [f"from math import {', '.join(needed)}", "", ""] if needed else []
    lines += [f"def {name}({', '.join(variables)}):", f'    """{text}"""']
    # Whole numbers and numpy scalars would overflow or round in their own ways.
    as_floats = "[float(_x) for _x in {}]" if is_decision else "float({})"
    body = [f"{v} = {as_floats.format(v)}" for v in variables if v in steps]
    if is_decision:  # a variable may hide `range` or `len`
        body += ["from builtins import len as _len, range as _range"]
        body += [f"_count = _len({variables[0]})", "if not _count:", "    return []"]
    body += [line for each in assignments for line in _python_lines(each, is_decision)]
    body += [f"# {_WHY_CLIP}"]
    body += [f"{end} = {value!r}  # {what}" for end, value, what in _ends(bounds)]
    body += [f"return [{result} {_EACH}]" if is_decision else f"return {result}"]
    return "\n".join([*lines, *_indented(body), ""])


def c_source(
    name: str,
    text: str,
    steps: Sequence[Step],
    variables: Sequence[str],
    bounds: Sequence[float],
    is_decision: bool,
) -> str:
    _check_function_name(name, is_reserved=bool(_C_RESERVED.fullmatch(name)))
    names = {v: f"_v{i}" if _C_RESERVED.fullmatch(v) else v for i, v in enumerate(variables)}
    assignments, result = _assignments(steps, names, is_decision)
    body = [f"(void){names[v]};" for v in variables if v not in steps]
    if is_decision:
        arrays = ", ".join(f"const double *{v}" for v in names.values())
        head = f"void {name}(int _count, {arrays}, double *_scores)"
        body += ["if (_count < 1) return;"]
    else:
        head = f"double {name}({', '.join(f'double {v}' for v in names.values())})"
    body += [line for each in assignments for line in _c_lines(each, is_decision)]
    body += [f"/* {_WHY_CLIP} */"]
    body += [f"const double {end} = {v!r}; /* {what} */" for end, v, what in _ends(bounds)]
    body += [f"{_c_for('_i')} _scores[_i] =" if is_decision else "return"]
    body[-1] += f" {_as_c(result)};"
    lines = ["#include <math.h>", "", f"/* {text} */", f"{head} {{"]
    return "\n".join([*lines, *_indented(body), "}", ""])


class _Assignment(NamedTuple):
    """A step as Python code. With a `start`, its source folds option _j into `_total`."""

    target: str
    source: str
    start: str = ""
    end: str = ""
    is_shared: bool = False


def _python_lines(step: _Assignment, is_decision: bool) -> list[str]:
    target, source, start, end, is_shared = step
    if not start:
        return [f"{target} = [{source} {_EACH}]" if is_decision else f"{target} = {source}"]
    fold = [f"_total = {start}", "for _j in _range(_count):", f"    _total = {source}"]
    if is_shared:
        return [*fold, f"{target} = {end}"]
    return [f"{target} = []", f"{_EACH}:", *_indented([*fold, f"{target}.append({end})"])]


def _c_lines(step: _Assignment, is_decision: bool) -> list[str]:
    target, source, start, end, is_shared = step._replace(source=_as_c(step.source))
    if not is_decision:
        return [f"const double {target} = {source};"]
    if not start:
        return [f"double {target}[_count];", f"{_c_for('_i')} {target}[_i] = {source};"]
    fold = [f"double _total = {start};", f"{_c_for('_j')} _total = {source};"]
    if is_shared:
        return [f"double {target};", "{", *_indented([*fold, f"{target} = {end};"]), "}"]
    fold = _indented([*fold, f"{target}[_i] = {end};"])
    return [f"double {target}[_count];", f"{_c_for('_i')} {{", *fold, "}"]


def _c_for(index: str) -> str:
    return f"for (int {index} = 0; {index} < _count; {index}++)"


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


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


def _assignments(
    steps: Sequence[Step], names: dict[str, str], is_decision: bool
) -> tuple[list[_Assignment], str]:
    """Python code for each operator's step, and for the result. In a decision, for option _i."""
    values: list[str] = []
    assignments: list[_Assignment] = []
    own = "[_i]" if is_decision else ""
    for step in steps:
        if not isinstance(step, tuple):
            values.append(names[step] + own if isinstance(step, str) else repr(step))
            continue
        target, operands = f"_t{len(assignments) + 1}", [values[i] for i in step[1:]]
        if reduction := REDUCTIONS.get(step[0]):
            assignments.append(_reduced(target, reduction, operands[0], is_decision))
        else:
            assignments.append(_Assignment(target, OPERATORS[step[0]].source(operands)))
        values.append(target if assignments[-1].is_shared else target + own)
    return assignments, CLIP.source([values[-1], *_ENDS])


def _reduced(target: str, reduction: Reduction, own: str, is_decision: bool) -> _Assignment:
    start = "0.0" if reduction.averages else own.replace("[_i]", "[0]")
    if not is_decision:  # the option is alone
        return _Assignment(target, reduction.fold.source([start, own, own]))
    source = reduction.fold.source(["_total", own.replace("[_i]", "[_j]"), own])
    end = "_total / _count" if reduction.averages else "_total"
    return _Assignment(target, source, start, end, reduction.is_shared)


def _as_c(source: str) -> str:
    def convert(node: ast.expr) -> str:
        match node:
            case ast.IfExp(condition, then, otherwise):
                return f"{convert(condition)} ? {convert(then)} : {convert(otherwise)}"
            case ast.BinOp(base, ast.Pow(), exponent):
                return f"pow({convert(base)}, {convert(exponent)})"
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return f"{convert(left)} {SIGNS[type(sign)]} {convert(right)}"
            case ast.UnaryOp(_, ast.UnaryOp() as negative):
                return f"-({convert(negative)})"
            case ast.Call(ast.Name(function), [operand]):
                return f"{'fabs' if function == 'abs' else function}({convert(operand)})"
        return ast.unparse(node)

    return convert(ast.parse(source, mode="eval").body)
