"""The value of a formula gene: what a solver calls and a user prints."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import starmap
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NoReturn, Protocol

import numpy as np

from teacher.errors import InputError
from teacher.formula import codegen, printing, watching
from teacher.formula.calling import keyword_binder, matrix_binder
from teacher.formula.latex import latex
from teacher.formula.program import Price, Program, encode, is_relative, lower, price, reduced
from teacher.formula.rows import looped, sources
from teacher.formula.tree import Macro, Step, Tree, size


class Gene(Protocol):
    """What an expression needs of the `Formula` that it is a value of."""

    variables: tuple[str, ...]
    matrices: tuple[str, ...]
    inputs: tuple[str, ...]
    macros: dict[str, Macro]
    bounds: tuple[float, float] | None
    limits: tuple[float, float]
    use: str
    max_size: int


class Expression:
    """One formula. Get it from a heuristic or from `Formula.parse`, and call it by keyword.

    The call takes every variable, since the next formula may read one that this one ignores. It
    returns a float for scalars; for arrays, a fresh array of the shape that they broadcast to.
    With matrices, it scores one decision. A matrix may be given as a function that returns it,
    which is called only if the matrix is needed.
    """

    def __init__(self, formula: Gene, tree: Tree) -> None:
        self.formula = formula
        self.tree = reduced(tree, formula.macros, formula.matrices)

    if TYPE_CHECKING:

        def __call__(self, /, **values: Any) -> Any: ...
    else:
        __call__ = property(attrgetter("_by_keyword"))  # a method would double the cost of a call

    @cached_property
    def function(self) -> Callable[..., float]:
        """The same as a plain function of scalars, in the order of the Formula's variables.

        For each matrix it then takes the option's row.
        """
        if self.formula.matrices:
            return self._alone
        scope: dict[str, Any] = {}
        source = codegen.python_source("formula", self._source, is_decision=False)
        exec(source, scope)  # generated from a checked tree, never from the user's text
        return scope["formula"]

    def _alone(self, /, *inputs: Any, **named: Any) -> float:
        given = dict(zip(self.formula.inputs[: len(inputs)], inputs, strict=True), **named)
        return float(self(**{name: [value] for name, value in given.items()})[0])

    def choose(self, options: Iterable[Sequence[Any]]) -> int:
        """The position of the best option: the first with the highest score.

        An option is its values of the Formula's variables, in their order, then its rows.
        """
        gene, options = self.formula, list(options)
        if not options:
            raise InputError("there are no options to choose from")
        if gene.matrices or self.is_relative or len(self.program.watch):
            if set(map(len, options)) != {len(gene.inputs)}:
                raise InputError(f"each option needs a value for each of {', '.join(gene.inputs)}")
            columns = zip(*options, strict=True) if gene.matrices else np.array(options, float).T
            return int(self(**dict(zip(gene.inputs, columns, strict=True))).argmax())
        scores = list(starmap(self.function, options))
        return scores.index(max(scores))

    @cached_property
    def is_relative(self) -> bool:
        """Whether an option's score depends on the other options."""
        return is_relative(self.steps)

    @cached_property
    def program(self) -> Program:
        """The same as data, for `teacher.evaluate_formula` inside a numba kernel."""
        return encode(
            self.steps, self.formula.variables, self.formula.limits, self.formula.matrices
        )

    @property
    def _numba_type_(self) -> NoReturn:
        """What numba asks of an argument that it does not know. Its own error names no way out."""
        raise TypeError("give a numba kernel `formula.program`, and call `evaluate_formula` on it")

    @cached_property
    def steps(self) -> list[Step]:
        """What computes it, each distinct part once. The last step gives the result."""
        return lower(self.tree, self.formula.macros, self.formula.matrices)

    @cached_property
    def variables_read(self) -> tuple[int, ...]:
        """The positions of the variables that `program` reads."""
        return tuple(np.flatnonzero(self.program.uses).tolist())

    @cached_property
    def reads(self) -> frozenset[str]:
        """The variables and matrices that the result depends on."""
        return frozenset(step for step in self.steps if isinstance(step, str))

    def price(self, calls: int, options: int, columns: float = 1) -> float:
        """About the nanoseconds that so many calls of `evaluate_formula` take, with so many options
        among them all. It is the same on any machine, so a measure of work can include it.

        `columns` is the mean length of the matrices' rows.
        """
        whole, each_column = self._prices
        return whole.of(calls, options) + each_column.of(calls, options) * columns

    @cached_property
    def _prices(self) -> tuple[Price, Price]:
        wide = sources(self.steps, self.formula.matrices)
        repeated = [step for step, read in zip(self.steps, wide, strict=True) if read]
        return price(self.steps), price(repeated, overhead=0)

    @cached_property
    def size(self) -> int:
        """The number of variables, constants and operators."""
        return size(self.tree)

    def sympy(self, *, protected: bool = True) -> Any:
        """As a sympy expression; with `protected=False`, as ordinary algebra."""
        from teacher.formula.symbolic import to_sympy

        return to_sympy(self.steps, self.formula.bounds, protected)

    def latex(self) -> str:
        """As LaTeX mathematics, without the dollar signs. Protections and bounds are not shown."""
        return latex(self.tree)

    def python(self, name: str = "formula") -> str:
        """The source of a Python function that needs only `math`.

        For a choice it takes a sequence for each variable, and returns the options' scores.
        """
        return codegen.python_source(name, self._source, self.formula.use == "choice")

    def c(self, name: str = "formula") -> str:
        """The source of a C function that needs only `math.h`.

        For a choice it takes the count, an array for each variable, and one for the scores.
        Before that one, each matrix is an array of its rows, and then the length of a row.
        """
        return codegen.c_source(name, self._source, self.formula.use == "choice")

    @property
    def _source(self) -> codegen.Source:
        gene = self.formula
        steps = looped(self.steps, gene.matrices)
        return codegen.Source(str(self), steps, gene.variables, gene.matrices, gene.limits)

    def watched(self) -> "Expression":
        """A copy that samples its inputs into `program.watch`, however it is called."""
        copy = Expression(self.formula, self.tree)
        names, matrices, function = self.formula.variables, self.formula.matrices, self.function
        watch = watching.new_watch(len(names), self.formula.use == "choice", len(matrices))

        def sampling_function(*inputs: float, **named: float) -> float:
            result = function(*inputs, **named)
            if watching.is_due(watch):
                column = [*inputs, *(named[name] for name in names[len(inputs) :])]
                watching.sample(watch, np.array(column, float)[:, None], 1, np.zeros(1))
            return result

        if not matrices:
            copy.function = sampling_function
        copy.program = self.program._replace(uses=np.ones_like(self.program.uses), watch=watch)
        return copy

    @cached_property
    def _by_keyword(self) -> Callable[..., Any]:
        gene = self.formula
        if gene.matrices:
            return matrix_binder(gene.variables, gene.matrices, self.variables_read)(self)
        return keyword_binder(gene.variables, self.variables_read)(self)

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

    def __getstate__(self) -> dict[str, Any]:
        return {"formula": self.formula, "tree": self.tree}
