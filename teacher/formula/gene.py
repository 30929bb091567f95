"""The gene whose values are formulas."""

import sys
from collections.abc import Sequence
from typing import Any

from teacher.errors import InputError, is_finite, is_list, unknown, whole
from teacher.formula.expression import Expression
from teacher.formula.operators import ACROSS, ALONG, OPERATORS
from teacher.formula.parsing import check_function, check_names, parse_macro, parse_tree
from teacher.formula.program import lower, reduced
from teacher.formula.tree import MAX_NODES, Macro
from teacher.syntax import quote

DEFAULT_OPERATORS = ("+", "-", "*", "/", "min", "max", "sqrt", "log")
USES = ("value", "rank", "choice")
MAX_OWN_OPERATORS = 50


class Formula:
    """A symbolic formula to be learned.

    Parameters
    ----------
    variables
        The names that it may use, in the order that `.function` and kernels take them.
    matrices
        For a choice, the names of inputs that have a row of numbers for each option.
    default
        The formula in use today, as text. It may use any operator.
    operators
        What the search may use: from `+ - * / neg min max abs sqrt log exp sin cos tanh pow
        < > <= >= == != if`, and your own, such as `"aq(a, b) = a / sqrt(1 + b*b)"`. A choice may
        also use `mean least most spread rank`, over the options of the decision. With matrices it
        uses `row_sum row_mean row_least row_most row_spread`, or those of them that are listed.
    max_size
        The most variables, constants and operators in a learned formula: 40, or twice the
        default's if that is more.
    use
        `"choice"` if one call scores all the options of a decision, and the highest is taken;
        `"rank"` if only the order of the scores matters; else `"value"`.
    bounds
        `(low, high)` to clip the result to.
    """

    def __init__(
        self,
        variables: Sequence[str],
        *,
        default: str,
        matrices: Sequence[str] = (),
        operators: Sequence[str] = DEFAULT_OPERATORS,
        max_size: int | None = None,
        use: str = "value",
        bounds: tuple[float, float] | None = None,
    ) -> None:
        lists = {"matrices": matrices, "variables": variables, "operators": operators}
        for what, names in lists.items():
            may_be_empty = what == "matrices" or (what == "variables" and len(matrices))
            if not is_list(names) or not (len(names) or may_be_empty):
                raise InputError(f"a Formula's {what} must be a list of texts, not {names!r}")
        if use not in USES:
            raise unknown("use of a Formula", use, USES)
        self.variables, self.operators, self.use = tuple(variables), tuple(operators), use
        self.matrices = tuple(matrices)
        if self.matrices and use != "choice":
            raise InputError('a matrix has a row for each option, so it needs use="choice"')
        self.inputs = (*self.variables, *self.matrices)
        check_names("variable", self.inputs)
        self._reductions = ACROSS * (use == "choice") + ALONG * bool(self.matrices)
        self.macros: dict[str, Macro] = {}
        self.arities = dict(map(self._define, self.operators))
        if self.matrices and self.arities.keys().isdisjoint(ALONG):
            self.arities |= dict.fromkeys(ALONG, 1)
        self.bounds = None if bounds is None else _checked_bounds(bounds)
        self.limits = self.bounds or (-sys.float_info.max, sys.float_info.max)
        self.default = self.check(default)
        roomy = min(MAX_NODES, max(40, 2 * self.default.size))
        self.max_size = roomy if max_size is None else whole("max_size", max_size)
        if self.max_size > MAX_NODES:
            raise InputError(f"max_size={max_size} is past the limit of {MAX_NODES}")

    def parse(self, text: str) -> Expression:
        """Read a formula over these variables. The text is parsed, never run."""
        tree = parse_tree(text, self.inputs, self.macros, self._reductions)
        if self.macros:
            try:
                lower(tree, self.macros, self.matrices)
            except RecursionError:
                raise InputError("a formula's own operators are nested too deeply") from None
        if reduced(tree, self.macros, self.matrices) != tree:
            raise InputError(
                f"the formula {quote(text)} gives a row for each option, not a number; "
                f"put each matrix inside one of {', '.join(ALONG)}"
            )
        return Expression(self, tree)

    def check(self, value: Any) -> Expression:
        """The gene's own form of a value given as text, a number or an expression."""
        if isinstance(value, Expression) and value.formula is self:
            return value
        is_readable = isinstance(value, Expression) or is_finite(value)
        return self.parse(str(value) if is_readable else value)

    def arguments(self) -> dict[str, Any]:
        """Plain data that builds this gene again."""
        return {
            "variables": list(self.variables),
            "default": str(self.default),
            "operators": list(self.operators),
            "max_size": self.max_size,
            "use": self.use,
            "bounds": self.bounds and list(self.bounds),
        } | ({"matrices": list(self.matrices)} if self.matrices else {})

    def _define(self, operator: str) -> tuple[str, int]:
        if isinstance(operator, str) and operator in (*OPERATORS, *ACROSS, *ALONG):
            check_function(operator, self.inputs, self._reductions)
            return operator, OPERATORS[operator].arity if operator in OPERATORS else 1
        if not isinstance(operator, str) or "=" not in operator:
            raise unknown("operator", operator, [*OPERATORS, *ACROSS, *ALONG])
        if len(self.macros) >= MAX_OWN_OPERATORS:
            raise InputError(f"a Formula is limited to {MAX_OWN_OPERATORS} operators of your own")
        name, macro = parse_macro(operator, self.macros, self._reductions)
        if self.matrices and name in (*ALONG, *ACROSS):
            raise InputError(f"the operator name {name!r} is reserved; choose another")
        if name in self.inputs:
            raise InputError(f"{name!r} names both a variable and an operator; rename one")
        self.macros[name] = macro
        return name, len(macro.parameters)

    def __repr__(self) -> str:
        matrices = f", matrices={list(self.matrices)}" if self.matrices else ""
        return f"Formula({list(self.variables)}{matrices}, default={str(self.default)!r})"


def _checked_bounds(bounds: Any) -> tuple[float, float]:
    match bounds:
        case (low, high):
            largest = sys.float_info.max
            low = -largest if low in (None, -float("inf")) else low
            high = largest if high in (None, float("inf")) else high
            if is_finite(low) and is_finite(high) and low < high:
                return float(low), float(high)
    raise InputError(f"bounds must be two numbers (low, high) with low < high, not {bounds!r}")
