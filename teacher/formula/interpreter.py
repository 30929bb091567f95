"""The one numba kernel that evaluates every formula, so that no formula is ever compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from teacher.compiled import kernel
from teacher.formula import watching
from teacher.formula.operators import CLIP, MATH, OPERATORS, REDUCTIONS, ROW_REDUCTIONS
from teacher.formula.program import (
    BLOCK,
    CONSTANT,
    FIRST_REDUCTION,
    FIRST_ROW_REDUCTION,
    LOAD,
    LOAD_COLUMN,
    OPCODES,
    Program,
)


def _operator_switch() -> str:
    """A branch for each operator. Each has a loop of its own, which vectorises."""
    lines = ["def apply_operator(opcode, values, step, first, second, third, count):"]
    operands = ["values[first, i]", "values[second, i]", "values[third, i]"]
    for name, operator in OPERATORS.items():
        lines += [
            f"    if opcode == {OPCODES[name]}:",
            "        for i in range(count):",
            f"            values[step, i] = {operator.source(operands)}",
            "        return",
        ]
    for name, reduction in REDUCTIONS.items():
        lines += [
            f"    if opcode == {OPCODES[name]}:",
            "        total = 0.0",
            "        for i in range(count):",
            f"            if i == 0 or {not reduction.is_shared}:",
            f"                total = {'0.0' if reduction.averages else 'values[first, 0]'}",
            "                for j in range(count):",
            "                    other, own = values[first, j], values[first, i]",
            f"                    total = {reduction.fold.source(['total', 'other', 'own'])}",
            f"                total /= {'count' if reduction.averages else 1}",
            "            values[step, i] = total",
        ]
    return "\n".join(lines)


def _row_switch() -> str:
    """A branch for each row reduction, which takes in one column. `seen` counts the entries."""
    lines = ["def fold_column(opcode, total, seen, entries, mask, count, is_first, is_last):"]
    for name, reduction in ROW_REDUCTIONS.items():
        lines += [
            f"    if opcode == {OPCODES[name]}:",
            "        if is_first:",
            "            for i in range(count):",
            f"                total[i], seen[i] = {reduction.neutral!r}, 0.0",
            "        for i in range(count):",
            "            a, b, is_there = total[i], entries[i], mask[i] == mask[i]",
            f"            total[i] = ({reduction.fold.definition}) if is_there else a",
            "            seen[i] += 1.0 if is_there else 0.0",
            "        if is_last:",
            "            for i in range(count):",
            f"                total[i] = {reduction.end('total[i]', 'seen[i]')}",
        ]
    return "\n".join(lines)


def _whole_row_switch() -> str:
    """The same for a matrix as it stands, in a quarter of the time, but only if it has no NaN.

    It goes along four rows at once, since each step of one fold must wait for the last.
    """
    lines = ["def fold_rows(opcode, total, matrix, count):", "    width = matrix.shape[1]"]
    for name, reduction in ROW_REDUCTIONS.items():
        lines += [
            f"    if opcode == {OPCODES[name]}:",
            "        for i in range(0, count, 4):",
            *(f"            i{n} = min(i + {n}, count - 1)" for n in range(4)),
            *(
                f"            row{n}, t{n}, sum{n} = matrix[i{n}], {reduction.neutral}, 0.0"
                for n in range(4)
            ),
            "            for k in range(width):",
            *(f"                sum{n} += row{n}[k]" for n in range(4)),
            *(
                f"                t{n} = {reduction.fold.source([f't{n}', f'row{n}[k]'])}"
                for n in range(4)
            ),
            "            if not abs(sum0 + sum1 + sum2 + sum3) >= 0.0:",
            "                return False",
            *(f"            total[i{n}] = {reduction.end(f't{n}', 'width')}" for n in range(4)),
        ]
    return "\n".join([*lines, "    return True"])


def _function(source: str) -> Callable[..., Any]:
    """The function that the source defines, as a part of this file, so that numba can cache it."""
    defined: dict[str, Any] = {}
    exec(compile(source, __file__, "exec"), {**MATH, "__name__": __name__}, defined)
    return defined.popitem()[1]


_apply_operator = kernel(_function(_operator_switch()), _nrt=False, forceinline=True)
_fold_column = kernel(_function(_row_switch()), _nrt=False, forceinline=True)
_fold_rows = kernel(_function(_whole_row_switch()), _nrt=False)
_clip = kernel(_function(f"def clip(a, b, c): return {CLIP.definition}"))
_is_due = kernel(watching.is_due, _nrt=False)
_sample = kernel(watching.sample, _nrt=False)
_sample_rows = kernel(watching.sample_rows, _nrt=False)


@kernel(_nrt=False, forceinline=True)  # counting references would cost more than the sums
def _run_step(
    program: Program, step: int, table: np.ndarray, start: int, width: int, values: np.ndarray
) -> None:
    code = program.code
    opcode, first = code[step, 0], code[step, 1]
    if opcode == LOAD:
        for i in range(width):
            values[step, i] = table[first, np.uintp(start + i)]
    elif opcode == CONSTANT:
        constant = program.constants[first]
        for i in range(width):
            values[step, i] = constant
    else:
        _apply_operator(opcode, values, step, first, code[step, 2], code[step, 3], width)


@kernel(_nrt=False, forceinline=True)
def _finish(
    program: Program, start: int, width: int, scores: np.ndarray, values: np.ndarray
) -> None:
    low, high, last = program.constants[0], program.constants[1], len(program.code) - 1
    for i in range(width):
        scores[np.uintp(start + i)] = _clip(values[last, i], low, high)


@kernel(_nrt=False, forceinline=True)
def _run_block(
    program: Program,
    table: np.ndarray,
    start: int,
    width: int,
    scores: np.ndarray,
    values: np.ndarray,
) -> None:
    for step in range(len(program.code)):
        _run_step(program, step, table, start, width, values)
    _finish(program, start, width, scores, values)


@kernel(_nrt=False)
def run_program(
    program: Program, table: np.ndarray, count: int, scores: np.ndarray, values: np.ndarray
) -> None:
    """Unchecked. `values` is room to work in: a row for each step, as wide as a block.

    A reduction sees one block, so the room must then be as wide as the decision.
    """
    block = max(1, values.shape[1])
    for start in range(0, count, block):
        _run_block(program, table, start, min(block, count - start), scores, values)
    if len(program.watch) and count and _is_due(program.watch):
        _sample(program.watch, table, count, scores)


@kernel
def run_blocks(program: Program, table: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The scores of all columns, in blocks of at most BLOCK from each edge to the next."""
    scores, values = np.empty(table.shape[1]), np.empty((len(program.code), BLOCK))
    for block in range(len(edges) - 1):
        _run_block(program, table, edges[block], edges[block + 1] - edges[block], scores, values)
    return scores


@kernel(_nrt=False)
def _run_columns(
    program: Program,
    table: np.ndarray,
    count: int,
    scores: np.ndarray,
    matrices: Any,
    values: np.ndarray,
) -> None:
    code, seen = program.code, values[len(program.code)]
    step, column, width = 0, 0, -1  # the width is that of the matrices in the present loop
    while step < len(code):
        opcode, first = code[step, 0], code[step, 1]
        if opcode == LOAD_COLUMN:
            matrix = matrices[first]
            if len(matrix) < count:
                raise ValueError("a matrix needs a row for each of the `count` options")
            if width >= 0 and width != matrix.shape[1]:
                raise ValueError("the formula combines matrices whose rows differ in length")
            is_bare = column == 0 and code[step + 1, 0] >= FIRST_ROW_REDUCTION and width < 0
            if is_bare and _fold_rows(code[step + 1, 0], values[step + 1], matrix, count):
                step += 2
                continue
            width = matrix.shape[1]
            for i in range(count):
                values[step, i] = matrix[i, np.uintp(column)] if width else np.nan
        elif opcode < FIRST_ROW_REDUCTION:
            _run_step(program, step, table, 0, count, values)
        else:
            entries, mask, is_last = values[first], values[code[step, 2]], column + 1 >= width
            _fold_column(opcode, values[step], seen, entries, mask, count, column == 0, is_last)
            if not is_last:
                step, column = int(code[step, 3]), column + 1
                continue
            column, width = 0, -1
        step += 1
    _finish(program, 0, count, scores, values)


@kernel(_nrt=True)
def run_with_matrices(
    program: Program, table: np.ndarray, count: int, scores: np.ndarray, matrices: Any
) -> None:
    """One decision. Only the matrices' shapes are checked."""
    _run_columns(program, table, count, scores, matrices, np.empty((len(program.code) + 1, count)))
    if len(program.watch) and count and _is_due(program.watch):
        _sample_rows(program.watch, matrices, _sample(program.watch, table, count, scores))


@kernel
def run_decisions(
    program: Program, table: np.ndarray, edges: np.ndarray, stack: np.ndarray, widths: np.ndarray
) -> np.ndarray:
    """Like `run_blocks`. A block reads so many columns of the matrices in the stack."""
    scores, values = np.empty(table.shape[1]), np.empty((len(program.code) + 1, BLOCK))
    for block, width in enumerate(widths):
        start, end = edges[block], edges[block + 1]
        part, matrices = table[:, start:end], stack[:, start:end, :width]
        _run_columns(program, part, end - start, scores[start:end], matrices, values)
    return scores


def _alike(matrices: Any) -> Any:
    """The matrices as arrays of one type and layout, since numba can index no other tuple."""
    return matrices


@overload(_alike, strict=False)  # or the annotations would have to match
def _alike_in_kernels(matrices: Any) -> Callable[..., Any]:
    is_tuple = isinstance(matrices, types.BaseTuple)
    if not is_tuple or any(getattr(matrix, "ndim", None) != 2 for matrix in matrices):
        raise TypeError("give the matrices as a tuple of arrays of two dimensions, such as (m,)")
    if isinstance(matrices, types.UniTuple):
        return lambda matrices: matrices
    view = "np.broadcast_to(np.asarray(matrices[{0}], np.float64), matrices[{0}].shape)"
    return eval(f"lambda matrices: ({', '.join(map(view.format, range(len(matrices))))})")


@kernel(_nrt=True)  # or it would inherit the setting of a caller that does not count references
def evaluate_formula(
    program: Program, table: np.ndarray, count: int, scores: np.ndarray, matrices: Any = None
) -> None:
    """Score `count` candidates at once, inside a numba kernel or from Python.

    `program` is `heuristic[name].program`. `table[v, i]` is variable v of candidate i, in the order
    that the Formula lists its variables. The results go to `scores[:count]`, and are always finite.
    `matrices` is a tuple of the Formula's matrices: arrays with a row for each candidate.
    """
    variables = len(program.uses) - program.matrices
    if len(table) < variables or not 0 <= count <= min(table.shape[1], len(scores)):
        raise ValueError("the table needs a row for each variable, and `count` columns and scores")
    if matrices is None:
        if program.matrices:
            raise ValueError("give the Formula's matrices as a tuple, after `scores`")
        is_whole = count <= BLOCK or program.code[:, 0].max() >= FIRST_REDUCTION
        values = np.empty((len(program.code), count if is_whole else BLOCK))
        run_program(program, table, count, scores, values)
    else:
        alike = _alike(matrices)
        if len(alike) != program.matrices:
            raise ValueError("the tuple needs an array for each of the Formula's matrices")
        run_with_matrices(program, table, count, scores, alike)
