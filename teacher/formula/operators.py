"""What each operator means. The kernel, the Python call and every export are made from this."""

import ast
import math
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

MATH = {name: getattr(math, name) for name in ("sqrt", "log", "exp", "sin", "cos", "tanh")}
_OPERAND = re.compile(r"\b[abc]\b")


@dataclass(frozen=True)
class Operator:
    """`definition` is a Python expression over the floats a, b and c that never raises."""

    definition: str

    @cached_property
    def arity(self) -> int:
        return len(set(_OPERAND.findall(self.definition)))

    @cached_property
    def function(self) -> Callable[..., float]:
        return eval(f"lambda {', '.join('abc'[: self.arity])}: {self.definition}", dict(MATH))

    def source(self, operands: Sequence[str]) -> str:
        """The definition as Python code over the given names or numbers."""
        return _OPERAND.sub(lambda match: operands["abc".index(match[0])], self.definition)


@dataclass(frozen=True)
class Reduction:
    """Many numbers into one. `fold` takes the result so far, the next number and the option's own.

    One that `averages` is divided by the count. Folding in `neutral` changes nothing.
    """

    fold: Operator
    neutral: float
    averages: bool = False

    @property
    def is_shared(self) -> bool:
        """Whether all options get the same result, so that it is worked out once."""
        return self.fold.arity < 3

    def end(self, total: str, count: str) -> str:
        """Python code for a row's result, once so many entries are folded into the total."""
        return f"{total}{f' / {count}' * self.averages} if {count} != 0.0 else 0.0"


COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")
FUNCTIONS = ("min", "max", "abs", "pow", *MATH)
SIGNS: dict[type, str] = {  # written alike in formulas, Python and C
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/",
    ast.Lt: "<", ast.Gt: ">", ast.LtE: "<=", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip

OPERATORS = {
    "+": Operator("a + b"),
    "-": Operator("a - b"),
    "*": Operator("a * b"),
    "/": Operator("a / b if b != 0.0 else 1.0"),
    "neg": Operator("-a"),
    "min": Operator("a if a < b else b"),
    "max": Operator("a if a > b else b"),
    "abs": Operator("abs(a)"),
    "sqrt": Operator("sqrt(abs(a))"),
    "log": Operator("log(abs(a)) if a != 0.0 else 0.0"),
    "exp": Operator("exp(700.0 if a > 700.0 else a)"),
    **{sign: Operator(f"1.0 if a {sign} b else 0.0") for sign in COMPARISONS},
    "if": Operator("b if a != 0.0 else c"),
    "sin": Operator("sin(a) if abs(a) < 1e300 else 0.0"),
    "cos": Operator("cos(a) if abs(a) < 1e300 else 1.0"),
    "tanh": Operator("tanh(a)"),
    "pow": Operator(
        "(1.0 if b == 0.0 else 0.0) if a == 0.0 "
        "else (exp(700.0) if b * log(abs(a)) > 700.0 else abs(a) ** b)"
    ),
}

# These set an option against all the options of its decision.
REDUCTIONS = {
    "mean": Reduction(OPERATORS["+"], 0.0, averages=True),
    "least": Reduction(OPERATORS["min"], sys.float_info.max),
    "most": Reduction(OPERATORS["max"], -sys.float_info.max),
    "rank": Reduction(Operator("a + 1.0 if b < c else a"), sys.float_info.max, averages=True),
}
ACROSS = (*REDUCTIONS, "spread")

# These make a number of an option's row. They skip missing entries, and give 0 if there are none.
ROW_REDUCTIONS = {
    "row_sum": Reduction(OPERATORS["+"], 0.0),
    **{f"row_{name}": REDUCTIONS[name] for name in ("mean", "least", "most")},
}
ALONG = (*ROW_REDUCTIONS, "row_spread")

SPREADS = {
    name: ("sqrt", (mean, ("*", *[("-", "a", (mean, "a"))] * 2)))
    for name, mean in (("spread", "mean"), ("row_spread", "row_mean"))
}

# Every formula ends with this, so its result is finite and in bounds. NaN becomes the lowest score.
CLIP = Operator("c if a > c else (a if a >= b else b)")
