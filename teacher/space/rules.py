"""Rules between parameters: a small part of Python, interpreted and never run."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from teacher.errors import InputError, unknown
from teacher.space.genes import Parameter
from teacher.syntax import parse_with_quoted_names, quote, quote_node

_Term = Callable[[Mapping[str, Any]], Any]
_INACTIVE = object()  # the value of an inactive parameter, and of anything that depends on it


def _arithmetic(apply: Callable[[float, float], float]) -> Callable[[Any, Any], Any]:
    def applied(left: Any, right: Any) -> Any:
        # As floats, so that no power or repeated text can take unbounded time or memory.
        result = apply(left + 0.0, right + 0.0)
        return _INACTIVE if math.isnan(result) else result

    return applied


def _divide(left: float, right: float) -> float:
    """As in IEEE arithmetic, where only 0 / 0 is undefined."""
    return left * math.copysign(math.inf, right) if left and not right else left / right


_OPERATIONS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda value, values: value in values,
    ast.NotIn: lambda value, values: value not in values,
    ast.Add: _arithmetic(operator.add),
    ast.Sub: _arithmetic(operator.sub),
    ast.Mult: _arithmetic(operator.mul),
    ast.Div: _arithmetic(operator.truediv),
    ast.FloorDiv: _arithmetic(operator.floordiv),
    ast.Mod: _arithmetic(operator.mod),
    ast.Pow: _arithmetic(math.pow),
    ast.Not: operator.not_,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "round": lambda number, digits=0: round(number + 0.0, int(digits)),
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "sqrt": math.sqrt,
    "log": math.log,
    "float": float,
    "divide": _arithmetic(_divide),
}
# These two have an answer whatever is inactive.
_QUESTIONS: dict[str, Callable[[Any], bool]] = {
    "active": lambda value: value is not _INACTIVE,
    "holds": lambda truth: truth is not _INACTIVE and bool(truth),
}


class Rule:
    """A term in parameters. It does not hold if its truth depends on an inactive one."""

    def __init__(self, text: str, parameters: Mapping[str, Parameter]) -> None:
        self.text = text
        self.parameters = parameters
        self.names: set[str] = set()
        syntax = parse_with_quoted_names(text)
        try:
            self._term = self._compile(syntax)
        except InputError as error:
            raise InputError(f"in the rule {quote(text)}: {error}") from None
        self.parent, self._needed = _needed_values(syntax)
        self._is_plain = bool(self.parent) and isinstance(syntax, ast.Compare)
        self._try_choices()

    def holds(self, values: Mapping[str, Any]) -> bool:
        if self.parent and values.get(self.parent, _INACTIVE) not in self._needed:
            return False
        return self._is_plain or bool(self.value(values))

    def value(self, values: Mapping[str, Any]) -> Any:
        """None if it depends on an inactive parameter or on undefined arithmetic."""
        try:
            value = self._term(values)
        except TypeError as error:
            raise InputError(f"in the rule {quote(self.text)}: {error}") from None
        return None if value is _INACTIVE else value

    def __reduce__(self) -> tuple[Any, ...]:
        return Rule, (self.text, self.parameters)

    def _try_choices(self) -> None:
        """Meet a mistake such as `None > 3` now, rather than in the middle of a study."""
        defaults = {name: self.parameters[name].default for name in sorted(self.names)}
        for name in defaults:
            for choice in getattr(self.parameters[name], "choices", ()):
                self.value({**defaults, name: choice})

    def _compile(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(constant):
                return lambda values: constant
            case ast.Name(name):
                if name not in self.parameters:
                    raise unknown("parameter", name, self.parameters)
                self.names.add(name)
                return lambda values: values.get(name, _INACTIVE)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                if all(isinstance(item, ast.Constant) for item in items):
                    constants = tuple(map(ast.literal_eval, items))
                    return lambda values: constants
                return self._apply(lambda *members: members, *items)
            case ast.BoolOp(connective, parts):
                return _connect([self._compile(p) for p in parts], isinstance(connective, ast.Or))
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATIONS:
                return self._apply(_OPERATIONS[type(sign)], operand)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATIONS:
                return self._apply(_OPERATIONS[type(sign)], left, right)
            case ast.Compare(first, signs, others):
                links = zip([first, *others], signs, others, strict=False)
                return _connect([self._compare(*link) for link in links], decisive=False)
            case ast.Call(ast.Name(name), operands, []) if name in _FUNCTIONS:
                return self._apply(_FUNCTIONS[name], *operands)
            case ast.Call(ast.Name(name), [operand], []) if name in _QUESTIONS:
                question, term = _QUESTIONS[name], self._compile(operand)
                return lambda values: question(term(values))
        raise InputError(
            f"{quote_node(node)} is not allowed; use parameters, constants, arithmetic, "
            f"comparisons, in, and, or, not, and the functions {', '.join(_FUNCTIONS | _QUESTIONS)}"
        )

    def _compare(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> _Term:
        is_membership = isinstance(sign, ast.In | ast.NotIn)
        members = getattr(right, "elts", [right])
        sides = [(left, m) for m in members] if is_membership else [(left, right), (right, left)]
        for name, other in sides:
            if isinstance(other, ast.Constant) and isinstance(other.value, str):
                if not is_membership and not isinstance(sign, ast.Eq | ast.NotEq):
                    raise InputError(f"compare the text {other.value!r} with ==, != or `in`")
                if isinstance(name, ast.Name) and name.id in self.parameters:
                    # A misspelt choice would make the rule false for ever.
                    self.parameters[name.id].check(other.value)
        return self._apply(_OPERATIONS[type(sign)], left, right)

    def _apply(self, operation: Callable[..., Any], *operands: ast.expr) -> _Term:
        terms = [self._compile(operand) for operand in operands]

        def term(values: Mapping[str, Any]) -> Any:
            inputs = [term(values) for term in terms]
            try:
                return _INACTIVE if _INACTIVE in inputs else operation(*inputs)
            except (ArithmeticError, ValueError):
                return _INACTIVE

        return term


def _needed_values(node: ast.expr) -> tuple[str | None, frozenset[Any]]:
    """A parameter that must have one of some values for the rule to hold, if that is plain."""
    match node:
        case ast.BoolOp(ast.And(), [first, *_]):
            return _needed_values(first)
        case ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(value)]):
            return name, frozenset([value])
        case ast.Compare(ast.Name(name), [ast.In()], [ast.List(items) | ast.Tuple(items)]):
            if all(isinstance(item, ast.Constant) for item in items):
                return name, frozenset(map(ast.literal_eval, items))
    return None, frozenset()


def _connect(terms: list[_Term], decisive: bool) -> _Term:
    """`or` if one true term decides, `and` if one false term does."""

    def connected(values: Mapping[str, Any]) -> Any:
        result: Any = not decisive
        for term in terms:
            truth = term(values)
            if truth is _INACTIVE:
                result = _INACTIVE
            elif bool(truth) == decisive:
                return decisive
        return result

    return terms[0] if len(terms) == 1 else connected
