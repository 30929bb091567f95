"""A formula as a straight list of steps, and those steps as arrays for the interpreter."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from teacher.errors import InputError
from teacher.formula.operators import OPERATORS, REDUCTIONS, ROW_REDUCTIONS, SPREADS
from teacher.formula.rows import looped, sources
from teacher.formula.tree import Macro, Step, Tree

MAX_STEPS = 10_000
BLOCK = 256  # candidates at a time: enough to amortise each step, few enough to stay in cache
LOAD, CONSTANT, LOAD_COLUMN = range(3)
OPCODES = {name: code for code, name in enumerate([*OPERATORS, *REDUCTIONS, *ROW_REDUCTIONS], 3)}
FIRST_REDUCTION = min(map(OPCODES.__getitem__, REDUCTIONS))
FIRST_ROW_REDUCTION = min(map(OPCODES.__getitem__, ROW_REDUCTIONS))

# In nanoseconds, by experiments/prices.py: a call, a step of it, and a step for each option. Then
# what the dearer operators add for each option, and `rank` for each pair.
_CALL, _STEP, _STEP_AN_OPTION, _PAIR = 90.0, 3.5, 0.25, 0.85
_DEARER = {"sqrt": 0.3, "log": 5, "exp": 5, "sin": 11, "cos": 11, "tanh": 17, "pow": 23}
_DEARER |= dict.fromkeys(REDUCTIONS, 1)


class Program(NamedTuple):
    """A formula as data, to hand to `evaluate_formula` inside a numba kernel.

    `uses[v]` says whether variable v is read, so a solver may skip computing the others. The
    matrices come after the variables. The other fields are the interpreter's own.
    """

    code: np.ndarray  # a row for each step: its opcode and up to three operands
    constants: np.ndarray  # the bounds, then the constants that steps refer to
    uses: np.ndarray
    watch: np.ndarray  # empty, unless inputs are being sampled: see `watching.py`
    matrices: int  # how many the Formula has


def lower(tree: Tree, macros: Mapping[str, Macro], matrices: Sequence[str] = ()) -> list[Step]:
    """The steps that compute the tree, each distinct one once. The last gives the result."""
    numbers: dict[Step, int] = {}
    wide: set[int] = set()  # the steps that give a matrix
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
            if node[0] in SPREADS:  # its `mean` is ours, though the user may have one too
                return visit(SPREADS[node[0]], {"a": operands[0]}, {})
            if node[0] in ROW_REDUCTIONS and operands[0] not in wide:  # a row of one entry
                return operands[0]
            is_wide = node[0] not in ROW_REDUCTIONS and not wide.isdisjoint(operands)
            node = (node[0], *operands)
        else:
            is_wide = node in matrices
        number = numbers.setdefault(node, len(numbers))
        if is_wide:
            wide.add(number)
        return number

    result = visit(tree, {}, macros)
    return list(numbers)[: result + 1]


def reduced(tree: Tree, macros: Mapping[str, Macro], matrices: Sequence[str]) -> Tree:
    """A tree that gives a number: this one, or else its rows' means.

    Nothing else can be wrong with a tree's types, so the search may rewrite trees freely.
    """
    is_matrix = matrices and sources(lower(tree, macros, matrices), matrices)[-1]
    return ("row_mean", tree) if is_matrix else tree


def is_relative(steps: Sequence[Step]) -> bool:
    """Whether an option's score depends on the other options."""
    return any(isinstance(step, tuple) and step[0] in REDUCTIONS for step in steps)


class Price(NamedTuple):
    """In nanoseconds: of a call, of an option, and of a pair of options."""

    call: float
    option: float
    pair: float

    def of(self, calls: float, options: float) -> float:
        return self.call * calls + self.option * options + self.pair * options**2 / max(1, calls)


def price(steps: Sequence[Step], overhead: float = _CALL) -> Price:
    names = [step[0] for step in steps if isinstance(step, tuple)]
    each = _STEP_AN_OPTION * len(steps) + sum(_DEARER.get(name, 0) for name in names)
    return Price(overhead + _STEP * len(steps), each, _PAIR * names.count("rank"))


def encode(
    steps: Sequence[Step],
    variables: Sequence[str],
    bounds: tuple[float, float],
    matrices: Sequence[str] = (),
) -> Program:
    code: list[tuple[int, ...]] = []
    constants = list(bounds)
    for step in looped(steps, matrices):
        if isinstance(step, tuple):
            code.append((OPCODES[step[0]], *step[1:], 0, 0)[:4])
        elif step in matrices:
            code.append((LOAD_COLUMN, matrices.index(step), 0, 0))
        elif isinstance(step, str):
            code.append((LOAD, variables.index(step), 0, 0))
        else:
            code.append((CONSTANT, len(constants), 0, 0))
            constants.append(step)
    uses = np.array([name in steps for name in (*variables, *matrices)])
    return Program(np.array(code, np.uint32), np.array(constants), uses, np.empty(0), len(matrices))
