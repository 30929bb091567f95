"""What each operator means. The kernel, the Python call and every export are made from this."""

import ast
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

MATH = {"sqrt": math.sqrt, "log": math.log, "exp": math.exp}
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


COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")
FUNCTIONS = ("min", "max", "abs", "sqrt", "log", "exp")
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
}

# Every formula ends with this, so its result is finite and in bounds. NaN becomes the lowest score.
CLIP = Operator("c if a > c else (a if a >= b else b)")
