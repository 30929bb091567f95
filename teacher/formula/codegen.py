"""A formula as the source of a Python or C function that needs no library of ours."""

import ast
import keyword
import re
import sys
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

from teacher.errors import InputError
from teacher.formula.operators import (
    CLIP,
    MATH,
    OPERATORS,
    REDUCTIONS,
    ROW_REDUCTIONS,
    SIGNS,
    Reduction,
)
from teacher.formula.tree import Step

_C_RESERVED = re.compile(
    r"alignas|alignof|asm|auto|bool|case|char|const|constexpr|default|do|double|enum|extern|fabs|"
    r"false|goto|inline|int|linux|long|pow|math_errhandling|nullptr|register|restrict|short|signed|"
    r"sizeof|static|static_assert|struct|switch|thread_local|true|typedef|typeof|union|unix|"
    r"unsigned|void|volatile|[A-Z][A-Z0-9]*_\w+|NAN|INFINITY|MAXFLOAT"
)
_OPTION = re.compile(r"\[_i\b")
_EACH = "for _i in _range(_count)"
_ENDS = ("_low", "_high")  # no variable starts with an underscore
_WHY_CLIP = "Keep the result in this range, also after an overflow. NaN becomes _low."


class Source(NamedTuple):
    text: str
    steps: Sequence[Step]  # with their loops: see `rows.looped`
    variables: Sequence[str]
    matrices: Sequence[str]
    bounds: Sequence[float]


def python_source(name: str, source: Source, is_decision: bool) -> str:
    text, steps, variables, matrices, bounds = source
    inputs = [*variables, *matrices]
    _check_function_name(name)
    own = {v: v + "[_i]" * is_decision for v in variables} | {m: f"{m}[_i][_k]" for m in matrices}
    assignments, result = _assignments(
        steps, own, {m: f"_len({m}[0])" for m in matrices}, is_decision
    )
    statements = [line for each in assignments for line in _python_lines(each, is_decision)]
    needed = sorted({f for line in statements for f in MATH if f"{f}(" in line})
    lines = [f"from math import {', '.join(needed)}", "", ""] if needed else []
    lines += [f"def {name}({', '.join(inputs)}):", f'    """{text}"""']
    # Whole numbers and numpy scalars would overflow or round in their own ways.
    as_floats = "[float(_x) for _x in {}]" if is_decision else "float({})"
    body = [f"{v} = {as_floats.format(v)}" for v in variables if v in steps]
    body += [f"{m} = [{as_floats.format('_r')} for _r in {m}]" for m in matrices if m in steps]
    if is_decision:  # a variable may hide `range` or `len`
        body += ["from builtins import len as _len, range as _range"]
        body += [f"_count = _len({inputs[0]})", "if not _count:", "    return []"]
    body += statements
    body += [f"# {_WHY_CLIP}"]
    body += [f"{end} = {value!r}  # {what}" for end, value, what in _ends(bounds)]
    body += [f"return [{result} {_EACH}]" if is_decision else f"return {result}"]
    return "\n".join([*lines, *_indented(body), ""])


def c_source(name: str, source: Source, is_decision: bool) -> str:
    text, steps, variables, matrices, bounds = source
    inputs = [*variables, *matrices]
    _check_function_name(name, is_reserved=bool(_C_RESERVED.fullmatch(name)))
    names = {v: f"_v{i}" if _C_RESERVED.fullmatch(v) else v for i, v in enumerate(inputs)}
    widths = {m: f"_columns{number}" for number, m in enumerate(matrices, 1)}
    own = {v: names[v] + "[_i]" * is_decision for v in variables}
    own |= {m: f"{names[m]}[_i * {widths[m]} + _k]" for m in matrices}
    assignments, result = _assignments(steps, own, widths, is_decision)
    body = [f"(void){names[v]};" for v in inputs if v not in steps]
    body += [f"(void){widths[m]};" for m in matrices if m not in steps]
    if is_decision:
        parts = [names[v] for v in variables] + [f"{names[m]}, int {widths[m]}" for m in matrices]
        arrays = ", ".join(f"const double *{part}" for part in parts)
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


class _Loop(NamedTuple):
    """A row reduction. For each column _k, the body runs, and each option takes in its entry."""

    target: str
    width: str
    body: list[_Assignment]
    start: str
    updates: dict[str, str]
    end: str


def _python_lines(step: _Assignment | _Loop, is_decision: bool) -> list[str]:
    if isinstance(step, _Loop):
        body = [line for each in step.body for line in _python_lines(each, is_decision)]
        body += [f"{name} = [{source} {_EACH}]" for name, source in step.updates.items()]
        return [
            f"{step.target}, {step.target}_seen = [{step.start}] * _count, [0.0] * _count",
            f"for _k in _range({step.width}):",
            *_indented(body),
            f"{step.target} = [{step.end} {_EACH}]",
        ]
    target, source, start, end, is_shared = step
    if not start:
        return [f"{target} = [{source} {_EACH}]" if is_decision else f"{target} = {source}"]
    fold = [f"_total = {start}", "for _j in _range(_count):", f"    _total = {source}"]
    if is_shared:
        return [*fold, f"{target} = {end}"]
    return [f"{target} = []", f"{_EACH}:", *_indented([*fold, f"{target}.append({end})"])]


def _c_lines(step: _Assignment | _Loop, is_decision: bool) -> list[str]:
    if isinstance(step, _Loop):
        each, total = _c_for("_i"), step.target
        body = [line for inner in step.body for line in _c_lines(inner, is_decision)]
        body += [f"{each} {name}[_i] = {_as_c(source)};" for name, source in step.updates.items()]
        return [
            f"double {total}[_count], {total}_seen[_count];",
            f"{each} {total}[_i] = {step.start}, {total}_seen[_i] = 0.0;",
            f"for (int _k = 0; _k < {step.width}; _k++) {{",
            *_indented(body),
            "}",
            f"{each} {total}[_i] = {_as_c(step.end)};",
        ]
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
    steps: Sequence[Step], inputs: dict[str, str], widths: dict[str, str], is_decision: bool
) -> tuple[list[_Assignment | _Loop], str]:
    """Python code for each operator's step, and for the result. In a decision, for option _i."""
    values: list[str] = []
    assignments: dict[int, Any] = {}  # by step
    targets = (f"_t{number}" for number in count(1))
    for number, step in enumerate(steps):
        if not isinstance(step, tuple):
            values.append(inputs[step] if isinstance(step, str) else repr(step))
            continue
        target, operands = next(targets), [values[i] for i in step[1:]]
        if reduction := ROW_REDUCTIONS.get(step[0]):
            inside = range(step[3], number)
            body = [assignments.pop(i) for i in inside if i in assignments]
            width = next(widths[m] for m in widths if m in steps[step[3] : number])
            assignments[number] = _loop(target, reduction, operands, width, body)
        elif reduction := REDUCTIONS.get(step[0]):
            assignments[number] = _reduced(target, reduction, operands[0], is_decision)
        else:
            assignments[number] = _Assignment(target, OPERATORS[step[0]].source(operands))
        is_shared = step[0] in REDUCTIONS and REDUCTIONS[step[0]].is_shared
        values.append(target + "[_i]" * (is_decision and not is_shared))
    return list(assignments.values()), CLIP.source([values[-1], *_ENDS])


def _loop(
    target: str, reduction: Reduction, operands: list[str], width: str, body: list[_Assignment]
) -> _Loop:
    (entry, mask, _), total, seen = operands, f"{target}[_i]", f"{target}_seen[_i]"
    updates = {
        target: f"({reduction.fold.source([total, entry])}) if {mask} == {mask} else {total}",
        f"{target}_seen": f"{seen} + 1.0 if {mask} == {mask} else {seen}",
    }
    return _Loop(target, width, body, repr(reduction.neutral), updates, reduction.end(total, seen))


def _reduced(target: str, reduction: Reduction, own: str, is_decision: bool) -> _Assignment:
    start = "0.0" if reduction.averages else _OPTION.sub("[0", own)
    if not is_decision:  # the option is alone
        return _Assignment(target, reduction.fold.source([start, own, own]))
    source = reduction.fold.source(["_total", _OPTION.sub("[_j", own), own])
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
