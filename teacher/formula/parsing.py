"""From text to a checked tree."""

import ast
import keyword
import unicodedata
from collections.abc import Mapping, Sequence
from functools import reduce

from teacher.errors import InputError, is_finite, unknown
from teacher.formula.operators import ACROSS, ALONG, FUNCTIONS, MATH, SIGNS
from teacher.formula.tree import MAX_NODES, Macro, Tree, is_within_limits
from teacher.syntax import MAX_DEPTH, parse_syntax, quote, quote_node

_PAST_LIMITS = f"it is past the limit of {MAX_NODES} nodes or {MAX_DEPTH} levels"
_RESERVED = {"neg", "min", "max", "abs", "sqrt", "log", "exp", "float"}
# The nearest spelling to each of these is row_mean or row_sum, which would mislead.
_MEANT = {"row_min": "row_least", "row_max": "row_most", "row_std": "row_spread"}


def parse_tree(
    text: str, variables: Sequence[str], macros: Mapping[str, Macro], reductions: Sequence[str]
) -> Tree:
    """`reductions` are those that this kind of formula may use."""

    def convert(node: ast.expr) -> Tree:
        match node:
            case ast.Name(name):
                if name not in variables:
                    raise unknown("variable", name, variables)
                return name
            case ast.Constant(number) if is_finite(number):
                return float(number)  # type: ignore[arg-type]
            case ast.UnaryOp(ast.UAdd(), operand):
                return convert(operand)
            # -1 is a constant, but -(1) is the operator on one, which is how that is printed.
            case ast.UnaryOp(ast.USub(), ast.Constant(number, end_col_offset=end)) if (
                is_finite(number) and end == node.end_col_offset
            ):
                return 0.0 - float(number)  # type: ignore[arg-type]
            case ast.UnaryOp(ast.USub(), operand):
                return ("neg", convert(operand))
            case ast.BinOp(base, ast.Pow(), exponent):
                return _power(convert(base), convert(exponent))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in SIGNS
            ):
                return (SIGNS[type(sign)], convert(left), convert(right))
            case ast.IfExp(condition, then, otherwise):
                return ("if", convert(condition), convert(then), convert(otherwise))
            case ast.Call(ast.Name(name), operands, []):
                if name not in macros:
                    check_function(name, variables, reductions)
                return _call(name, [convert(operand) for operand in operands], macros)
        raise InputError(
            f"{quote_node(node)} is not allowed; use finite numbers, variables, + - * / **, "
            f"one comparison, `a if condition else b` and {', '.join(FUNCTIONS)}"
        )

    syntax = parse_syntax(text)
    try:
        # Powers copy their base, so refuse long text before it grows. A node takes two at most.
        if sum(isinstance(node, ast.expr) for node in ast.walk(syntax)) > 2 * MAX_NODES:
            raise InputError(_PAST_LIMITS)
        return _within_limits(convert(syntax))
    except InputError as error:
        raise InputError(f"in the formula {quote(text)}: {error}") from None


def parse_macro(
    text: str, earlier: Mapping[str, Macro], reductions: Sequence[str]
) -> tuple[str, Macro]:
    """Read a definition such as `aq(a, b) = a / sqrt(1 + b*b)`."""
    head, _, body = text.partition("=")
    match parse_syntax(head):
        case ast.Call(ast.Name(name), [_, *_] as operands, []):
            parameters = tuple(getattr(node, "id", None) or quote_node(node) for node in operands)
            check_names("operator", [*earlier, name])
            check_names("parameter", parameters)
            tree = parse_tree(body, parameters, earlier, reductions)
            return name, Macro(parameters, tree)
    raise InputError(f"write the operator {quote(text)} as `name(a, b) = formula`")


def check_function(name: str, variables: Sequence[str], reductions: Sequence[str]) -> None:
    """Whether a formula over these variables may use this built-in function."""
    if name in ALONG and name not in reductions:
        raise InputError(f"{name} is over a row of a matrix, so the Formula needs matrices=[...]")
    if name in ACROSS and name not in reductions:
        raise InputError(f'{name} is over the options of a decision, so it needs use="choice"')
    if name in MATH and name in variables:
        raise InputError(f"{name!r} names both a variable and an operator; rename the variable")


def check_names(what: str, names: Sequence[str]) -> None:
    for index, name in enumerate(names):
        if (
            not isinstance(name, str)
            or not name.isidentifier()
            or name.startswith("_")
            or name != unicodedata.normalize("NFKC", name)
        ):
            raise InputError(
                f"the {what} name {name!r} must be a letter, then letters, digits or _"
            )
        if keyword.iskeyword(name) or name in _RESERVED:
            raise InputError(f"the {what} name {name!r} is reserved; choose another")
        if name in names[:index]:
            raise InputError(f"the {what} name {name!r} is given twice")


def _call(name: str, operands: list[Tree], macros: Mapping[str, Macro]) -> Tree:
    if name not in (known := [*FUNCTIONS, *ACROSS, *ALONG, *macros]):
        if name in _MEANT:
            raise InputError(f"unknown function {name!r}; did you mean {_MEANT[name]!r}?")
        raise unknown("function", name, known)
    if name in ("min", "max") and 2 <= len(operands) <= MAX_DEPTH:
        return _within_limits(reduce(lambda left, right: (name, left, right), operands))
    arity = len(macros[name].parameters) if name in macros else 1 + (name in ("min", "max", "pow"))
    if len(operands) != arity:
        raise InputError(f"{name} takes {arity} argument(s), not {len(operands)}")
    return (name, *operands)


def _power(base: Tree, exponent: Tree) -> Tree:
    if exponent == 0.5:
        return ("sqrt", base)
    if not isinstance(exponent, float) or abs(exponent) not in range(1, 9):
        return ("pow", base, exponent)
    product = reduce(lambda left, right: ("*", left, right), [base] * int(abs(exponent)))
    return _within_limits(product if exponent > 0 else ("/", 1.0, product))


def _within_limits(tree: Tree) -> Tree:
    if not is_within_limits(tree):
        raise InputError(_PAST_LIMITS)
    return tree
