"""A formula as a straight list of steps, and those steps as arrays for the interpreter."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from teacher.errors import InputError
from teacher.formula.operators import OPERATORS, REDUCTIONS, SPREAD
from teacher.formula.tree import Macro, Tree

MAX_STEPS = 10_000
BLOCK = 256  # candidates at a time: enough to amortise each step, few enough to stay in cache
LOAD, CONSTANT = 0, 1
OPCODES = {name: code for code, name in enumerate([*OPERATORS, *REDUCTIONS], start=2)}
FIRST_REDUCTION = min(map(OPCODES.__getitem__, REDUCTIONS))

# In nanoseconds, by experiments/prices.py: a call, a step of it, and a step for each option. Then
# what the dearer operators add for each option, and `rank` for each pair.
_CALL, _STEP, _STEP_AN_OPTION, _PAIR = 90.0, 3.5, 0.25, 0.85
_DEARER = {"sqrt": 0.3, "log": 5, "exp": 5, "sin": 11, "cos": 11, "tanh": 17, "pow": 23}
_DEARER |= dict.fromkeys(REDUCTIONS, 1)

# A variable's name, a constant, or (operator, *numbers of earlier steps).
Step: TypeAlias = Tree


class Program(NamedTuple):
    """A formula as data, to hand to `evaluate_formula` inside a numba kernel.

    `uses[v]` says whether variable v is read, so a solver may skip computing the others.
    The other fields are the interpreter's own.
    """

    code: np.ndarray  # a row for each step: its opcode and up to three operands
    constants: np.ndarray  # the bounds, then the constants that steps refer to
    uses: np.ndarray
    watch: np.ndarray  # empty, unless inputs are being sampled: see `watching.py`


def lower(tree: Tree, macros: Mapping[str, Macro]) -> list[Step]:
    """The steps that compute the tree, each distinct one once. The last gives the result."""
    numbers: dict[Step, int] = {}
    visits = 0

    def visit(node: Tree, bound: Mapping[str, int], own: Mapping[str, Macro]) -> int:
        nonlocal visits
        visits += 1
        if visits > MAX_STEPS:
            raise InputError(f"a formula's operators expand past the limit of {MAX_STEPS} steps")
        if isinstance(node, str) and node in bound:
            return bound[node]
        if isinstance(node, tuple):
            operands = [visit(operand, bound, own) for operand in node[1:]]
            if macro := own.get(node[0]):
                return visit(macro.body, dict(zip(macro.parameters, operands, strict=True)), own)
            if node[0] == "spread":  # its `mean` is ours, though the user may have one too
                return visit(SPREAD, {"a": operands[0]}, {})
            node = (node[0], *operands)
        return numbers.setdefault(node, len(numbers))

    result = visit(tree, {}, macros)
    return list(numbers)[: result + 1]


def price(steps: Sequence[Step], calls: int, options: int) -> float:
    names = [step[0] for step in steps if isinstance(step, tuple)]
    each = _STEP_AN_OPTION * len(steps) + sum(_DEARER.get(name, 0) for name in names)
    pairs = names.count("rank") * options**2 / max(1, calls)
    return (_CALL + _STEP * len(steps)) * calls + each * options + _PAIR * pairs


def encode(steps: Sequence[Step], variables: Sequence[str], bounds: tuple[float, float]) -> Program:
    code: list[tuple[int, ...]] = []
    constants = list(bounds)
    for step in steps:
        if isinstance(step, tuple):
            code.append((OPCODES[step[0]], *step[1:], 0, 0)[:4])
        elif isinstance(step, str):
            code.append((LOAD, variables.index(step), 0, 0))
        else:
            code.append((CONSTANT, len(constants), 0, 0))
            constants.append(step)
    uses = np.array([name in steps for name in variables])
    return Program(np.array(code, np.uint32), np.array(constants), uses, np.empty(0))
