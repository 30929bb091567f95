"""R's conditions and bounds, rewritten as the rules of a Space.

Both have three-valued logic, with an inactive parameter for NA. They differ in that R compares a
choice with a number as text, and that `%in%` is never NA.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from keyword import iskeyword
from typing import Any

from teacher.errors import InputError, unknown
from teacher.external.irace.r_syntax import Call, Name, Scalar, Tree, names_in
from teacher.external.irace.r_values import CONSTANTS, as_text, evaluate, needs_r, only
from teacher.external.words import number_in

_SIGNS = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "^": ast.Pow, "%%": ast.Mod,
          "%/%": ast.FloorDiv}  # fmt: skip
_COMPARISONS: dict[str, tuple[type[ast.cmpop], Callable[[str, str], bool]]] = {
    "==": (ast.Eq, operator.eq),
    "!=": (ast.NotEq, operator.ne),
    "<": (ast.Lt, operator.lt),
    "<=": (ast.LtE, operator.le),
    ">": (ast.Gt, operator.gt),
    ">=": (ast.GtE, operator.ge),
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OF_ONE = {"ceiling": "ceil"} | {f: f for f in ("abs", "floor", "trunc", "round", "sqrt", "log")}
_OF_MANY = {"min": "min", "max": "max", "pmin": "min", "pmax": "max"}


class Translator:
    """`choices` has the values of each categorical or ordinal parameter, and none for a number."""

    def __init__(self, choices: Mapping[str, tuple[str, ...]]) -> None:
        self._choices = choices

    def rule(self, tree: Tree) -> str:
        for name in names_in(tree):
            if name not in self._choices and name not in CONSTANTS:
                raise InputError(f"{unknown('parameter', name, self._choices)} (text needs quotes)")
        return ast.unparse(self._number(tree))

    def _number(self, tree: Tree) -> ast.expr:
        """Truths count as numbers."""
        if self._is_text(tree):
            assert isinstance(tree, Name | str)
            what = repr(tree) if isinstance(tree, str) else tree.text
            raise InputError(f"{what} is text; compare it with something, or use as.numeric()")
        return self._term(tree)

    def _term(self, tree: Tree) -> ast.expr:
        match tree:
            case Name(name) if name in self._choices:
                is_plain = re.fullmatch(r"[a-zA-Z]\w*", name, re.ASCII) and not iskeyword(name)
                return ast.Name(name if is_plain else f"`{name}`")
            case Name():
                return _constant(only(evaluate(tree)))
            case Call("|" | "&" as sign, parts):
                return ast.BoolOp(
                    ast.Or() if sign == "|" else ast.And(), [*map(self._number, parts)]
                )
            case Call("!", (operand,)):
                return ast.UnaryOp(ast.Not(), self._number(operand))
            case Call("-", (operand,)):
                return ast.UnaryOp(ast.USub(), self._number(operand))
            case Call("+" | "c" | "min" | "max", (operand,)):
                return self._number(operand)
            case Call("/", (left, right)) if not (isinstance(right, float) and right):
                return _function("divide", self._number(left), self._number(right))
            case Call(sign, (left, right)) if sign in _SIGNS:
                return ast.BinOp(self._number(left), _SIGNS[sign](), self._number(right))
            case Call(sign, (left, right)) if sign in _COMPARISONS:
                return self._comparison(left, sign, right)
            case Call("%in%", (left, right)):
                if not self._is_constant(right):
                    raise InputError("what follows %in% must be constants, such as c(1, 2)")
                return _function("holds", self._membership(left, evaluate(right)))
            case Call("%!in%" | "%not_in%", parts):  # irace's own
                return self._term(Call("!", (Call("%in%", parts),)))
            case Call("is.element", parts):
                return self._term(Call("%in%", parts))
            case Call("any" | "all" as function, (_, _, *_) as parts):
                return self._term(Call("|" if function == "any" else "&", parts))
            case Call("xor", parts):
                return self._term(Call("!=", parts))
            case Call("isTRUE", (operand,)):
                return _function("holds", self._number(operand))
            case Call("is.na", (operand,)):
                return ast.UnaryOp(ast.Not(), _function("active", self._term(operand)))
            case Call("as.numeric" | "as.double", (operand,)):
                return _function("float", self._term(operand))
            case Call("as.integer", (operand,)):
                return _function("trunc", _function("float", self._term(operand)))
            case Call(function, (operand,)) if function in _OF_ONE:
                return _function(_OF_ONE[function], self._number(operand))
            case Call("round", (operand, float(digits))):
                return _function("round", self._number(operand), _constant(digits))
            case Call(function, (_, _, *_) as parts) if function in _OF_MANY:
                return _function(_OF_MANY[function], *map(self._number, parts))
            case Call(function):
                raise needs_r(function)
        return _constant(tree)

    def _comparison(self, left: Tree, sign: str, right: Tree) -> ast.expr:
        if self._is_constant(left) and not self._is_constant(right):
            left, sign, right = right, _MIRRORED.get(sign, sign), left
        kind, compare_texts = _COMPARISONS[sign]
        if isinstance(right, Call) and right.function in ("c", ":"):
            if not self._is_constant(right) or len(evaluate(right)) != 1:
                raise InputError(f"`{sign}` compares with one value; for several, use %in%")
            right = only(evaluate(right))
        is_equality = sign in ("==", "!=")
        if not self._is_text(left) and not self._is_text(right):
            return ast.Compare(self._term(left), [kind()], [self._term(right)])
        if isinstance(left, Name) and self._is_text(left) and self._is_constant(right):
            text = as_text(_known(only(evaluate(right))))
            return self._among(
                left, [c for c in self._choices[left.text] if compare_texts(c, text)]
            )
        if is_equality and isinstance(right, str):
            is_same = self._membership(left, (right,))
            return is_same if sign == "==" else ast.UnaryOp(ast.Not(), is_same)
        if is_equality and self._is_text(left) and self._is_text(right):
            return ast.Compare(self._term(left), [kind()], [self._term(right)])
        raise InputError(f"R would compare the sides of `{sign}` as text; use as.numeric()")

    def _membership(self, left: Tree, members: tuple[Scalar, ...]) -> ast.expr:
        texts = dict.fromkeys(as_text(_known(member)) for member in members)
        if isinstance(left, Name) and self._is_text(left):
            return self._among(left, [c for c in self._choices[left.text] if c in texts])
        if not any(isinstance(member, str) for member in members):
            return self._among(left, list(members))
        if not isinstance(left, Name):
            raise InputError("only a parameter can be compared with text")
        # The number becomes text, so "5" can match it and "5.0" cannot.
        pairs = ((text, number_in(text)) for text in texts)
        return self._among(
            left, [n for t, n in pairs if n is not None and t in (as_text(n), f"{n:.0f}")]
        )

    def _among(self, left: Tree, members: list[Any]) -> ast.expr:
        term = self._term(left) if isinstance(left, Name) else self._number(left)
        if len(members) == 1:
            return ast.Compare(term, [ast.Eq()], [_constant(members[0])])
        return ast.Compare(term, [ast.In()], [ast.Tuple([*map(_constant, members)])])

    def _is_text(self, tree: Tree) -> bool:
        return (
            bool(self._choices.get(tree.text)) if isinstance(tree, Name) else isinstance(tree, str)
        )

    def _is_constant(self, tree: Tree) -> bool:
        return not any(name in self._choices for name in names_in(tree))


def _known(value: Scalar) -> Scalar:
    if value is None:
        raise InputError("NA cannot be compared; use is.na()")
    return value


def _constant(value: Scalar) -> ast.expr:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return ast.Constant(int(value or 0) if is_whole else _known(value))


def _function(name: str, *operands: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(operands), [])
