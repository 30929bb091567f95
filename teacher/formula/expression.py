"""The value of a formula gene: what a solver calls and a user prints."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from teacher.errors import InputError, unknown
from teacher.formula import codegen, printing, watching
from teacher.formula.program import Program, Step, encode, lower
from teacher.formula.tree import Tree, size

if TYPE_CHECKING:
    from teacher.formula.gene import Formula

_SCALARS = (float, int, np.generic)


class Expression:
    """One formula. Get it from a heuristic or from `Formula.parse`, and call it by keyword."""

    def __init__(self, formula: "Formula", tree: Tree) -> None:
        self.formula = formula
        self.tree = tree

    def __call__(self, /, **values: Any) -> Any:
        """A float for scalars; for arrays, a fresh array of the shape that they broadcast to."""
        inputs = self._in_order(values)
        for value in values.values():
            if not isinstance(value, _SCALARS):
                return self._on_arrays(inputs, _common_shape(values))
        return self.function(*inputs)

    @cached_property
    def function(self) -> Callable[..., float]:
        """The same as a plain function of scalars, in the order of the Formula's variables."""
        scope: dict[str, Any] = {}
        exec(self.python(), scope)  # generated from a checked tree, never from the user's text
        return scope["formula"]

    @cached_property
    def program(self) -> Program:
        """The same as data, for `teacher.evaluate_formula` inside a numba kernel."""
        return encode(self.steps, self.formula.variables, self.formula.limits)

    @cached_property
    def steps(self) -> list[Step]:
        return lower(self.tree, self.formula.macros)

    @cached_property
    def size(self) -> int:
        """The number of variables, constants and operators."""
        return size(self.tree)

    def sympy(self, *, protected: bool = True) -> Any:
        """As a sympy expression; with `protected=False`, as ordinary algebra."""
        from teacher.formula.symbolic import to_sympy

        return to_sympy(self.steps, self.formula.bounds, protected)

    def latex(self) -> str:
        return printing.latex(self.tree)

    def python(self, name: str = "formula") -> str:
        """The source of a Python function that needs only `math`."""
        formula = self.formula
        return codegen.python_source(name, str(self), self.steps, formula.variables, formula.limits)

    def c(self, name: str = "formula") -> str:
        """The source of a C function that needs only `math.h`."""
        formula = self.formula
        return codegen.c_source(name, str(self), self.steps, formula.variables, formula.limits)

    def watched(self) -> "Expression":
        """A copy that samples its inputs into `program.watch`, however it is called."""
        copy = Expression(self.formula, self.tree)
        watch = watching.new_watch(len(self.formula.variables))
        names, function = self.formula.variables, self.function

        def sampling_function(*inputs: float, **named: float) -> float:
            result = function(*inputs, **named)
            if watch[1] < watching.SAMPLES and watching.is_due(watch):
                column = [*inputs, *(named[name] for name in names[len(inputs) :])]
                watching.sample(watch, np.array(column, float)[:, None], 1)
            return result

        copy.function = sampling_function
        copy.program = self.program._replace(uses=np.ones_like(self.program.uses), watch=watch)
        return copy

    def _in_order(self, values: dict[str, Any]) -> list[Any]:
        names = self.formula.variables
        if len(values) == len(names):
            try:
                return [values[name] for name in names]
            except KeyError:
                pass
        for name in values.keys() - names:
            raise unknown("variable", name, names)
        # Even one that this formula ignores, because the next formula may not.
        missing = [name for name in names if name not in values]
        raise InputError(f"a formula needs all of its variables; pass {', '.join(missing)} too")

    def _on_arrays(self, inputs: list[Any], shape: tuple[int, ...]) -> np.ndarray:
        table, scores = np.empty((len(inputs), *shape)), np.empty(shape)
        for row in self._rows_read:
            table[row] = inputs[row]
        if len(shape) == 1:
            _interpreter()(self.program, table, shape[0], scores)
        else:
            flat = scores.reshape(-1)
            _interpreter()(self.program, table.reshape(len(inputs), flat.size), flat.size, flat)
        return scores

    @cached_property
    def _rows_read(self) -> list[int]:
        return np.flatnonzero(self.program.uses).tolist()

    @cached_property
    def _text(self) -> str:
        return printing.text(self.tree)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Expression({self._text!r})"

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.tree == other.tree

    def __hash__(self) -> int:
        return hash(self.tree)

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self.formula, self.tree)


def _common_shape(values: dict[str, Any]) -> tuple[int, ...]:
    try:
        return np.broadcast(*values.values()).shape
    except ValueError:  # too many for that quick way, or shapes to complain about
        return np.broadcast_shapes(*map(np.shape, values.values()))


@cache
def _interpreter() -> Callable[..., None]:
    from teacher.formula.interpreter import evaluate_formula

    return evaluate_formula
