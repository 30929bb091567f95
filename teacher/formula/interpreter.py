"""The one numba kernel that evaluates every formula, so that no formula is ever compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from teacher.compiled import kernel
from teacher.formula import watching
from teacher.formula.operators import CLIP, MATH, OPERATORS
from teacher.formula.program import BLOCK, CONSTANT, LOAD, OPCODES, Program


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


@kernel(_nrt=False)  # nothing here allocates, and counting references would cost more than the sums
def run_program(
    program: Program, table: np.ndarray, count: int, scores: np.ndarray, values: np.ndarray
) -> None:
    """Unchecked. `values` is room to work in: a row for each step, as wide as a block."""
    code, constants = program.code, program.constants
    for start in range(0, count, BLOCK):
        width = min(BLOCK, count - start)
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
    if len(program.watch) and _is_due(program.watch):
        _sample(program.watch, table, count)


@kernel(_nrt=True)  # or it would inherit the setting of a caller that does not count references
def evaluate_formula(program: Program, table: np.ndarray, count: int, scores: np.ndarray) -> None:
    """Score `count` candidates at once, inside a numba kernel or from Python.

    `program` is `heuristic[name].program`. `table[v, i]` is variable v of candidate i, in the order
    that the Formula lists its variables. The results go to `scores[:count]`, and are always finite.
    """
    if len(table) < len(program.uses) or not 0 <= count <= min(table.shape[1], len(scores)):
        raise ValueError("the table needs a row for each variable, and `count` columns and scores")
    run_program(program, table, count, scores, np.empty((len(program.code), min(count, BLOCK))))
