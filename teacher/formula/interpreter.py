"""The one numba kernel that evaluates every formula, so that no formula is ever compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from teacher.compiled import kernel
from teacher.formula import watching
from teacher.formula.operators import CLIP, MATH, OPERATORS, REDUCTIONS
from teacher.formula.program import BLOCK, CONSTANT, FIRST_REDUCTION, LOAD, OPCODES, Program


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


def _function(source: str) -> Callable[..., Any]:
    """The function that the source defines, as a part of this file, so that numba can cache it."""
    defined: dict[str, Any] = {}
    exec(compile(source, __file__, "exec"), {**MATH, "__name__": __name__}, defined)
    return defined.popitem()[1]


_apply_operator = kernel(_function(_operator_switch()), _nrt=False, forceinline=True)
_clip = kernel(_function(f"def clip(a, b, c): return {CLIP.definition}"))
_is_due = kernel(watching.is_due, _nrt=False)
_sample = kernel(watching.sample, _nrt=False)


@kernel(_nrt=False, forceinline=True)  # counting references would cost more than the sums
def _run_block(
    program: Program,
    table: np.ndarray,
    start: int,
    width: int,
    scores: np.ndarray,
    values: np.ndarray,
) -> None:
    code, constants = program.code, program.constants
    for step in range(len(code)):
        opcode, first = code[step, 0], code[step, 1]
        if opcode == LOAD:
            for i in range(width):
                values[step, i] = table[first, np.uintp(start + i)]
        elif opcode == CONSTANT:
            constant = constants[first]
            for i in range(width):
                values[step, i] = constant
        else:
            _apply_operator(opcode, values, step, first, code[step, 2], code[step, 3], width)
    low, high, last = constants[0], constants[1], len(code) - 1
    for i in range(width):
        scores[np.uintp(start + i)] = _clip(values[last, i], low, high)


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


@kernel(_nrt=True)  # or it would inherit the setting of a caller that does not count references
def evaluate_formula(program: Program, table: np.ndarray, count: int, scores: np.ndarray) -> None:
    """Score `count` candidates at once, inside a numba kernel or from Python.

    `program` is `heuristic[name].program`. `table[v, i]` is variable v of candidate i, in the order
    that the Formula lists its variables. The results go to `scores[:count]`, and are always finite.
    """
    if len(table) < len(program.uses) or not 0 <= count <= min(table.shape[1], len(scores)):
        raise ValueError("the table needs a row for each variable, and `count` columns and scores")
    is_whole = count <= BLOCK or program.code[:, 0].max() >= FIRST_REDUCTION
    values = np.empty((len(program.code), count if is_whole else BLOCK))
    run_program(program, table, count, scores, values)
