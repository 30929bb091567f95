"""The usual part of R's grammar, as trees. Nothing is evaluated here."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from teacher.errors import InputError, errors_at
from teacher.files import read_text
from teacher.syntax import quote

MAX_DEPTH = 50
MAX_LENGTH = 1_000_000

_TOKEN = re.compile(
    r"""(?P<blank>[^\S\n]+|\#.*|[a-zA-Z][\w.]{0,50}:::?)  # a function's package
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    |(?P<name>(?:[^\W\d_]|\.)[\w.]*|`[^`\n]+`)
    |(?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<sign>%[\w/!]*%|<-|&&|\|\||[<>=!]=|\*\*|\n|.)""",
    re.VERBOSE,
)
_SYNONYMS = {"&&": "&", "||": "|", "**": "^"}
_LOOSEST_FIRST = ("=", "<-", "|", "&", "!x", "== != < <= > >=", "+ -", "* /",
                  "%in% %!in% %not_in% %% %/%", ":", "-x +x", "^")  # fmt: skip
_BINDING = {sign: level for level, row in enumerate(_LOOSEST_FIRST, 1) for sign in row.split()}
_RIGHT_TO_LEFT = ("=", "<-", "^")
_STATEMENT_ENDS = ("\n", ";")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", **{sign: sign for sign in "\\\"'` "}}


class Name(NamedTuple):
    text: str


class Call(NamedTuple):
    """A function or an operator. A named argument is a call of `=`."""

    function: str
    arguments: tuple["Tree", ...]
    depth: int = 1


Scalar: TypeAlias = str | float | bool | None  # None is NA
Tree: TypeAlias = Call | Name | Scalar

_WORDS: dict[str, Tree] = {"TRUE": True, "FALSE": False, "Inf": float("inf"), "NULL": Call("c", ())}
_WORDS |= dict.fromkeys(["NA", "NA_integer_", "NA_real_", "NA_character_"])
_PROGRAMMING = ("function", "if", "for", "while", "repeat")


class Parser:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"longer than the limit of {MAX_LENGTH:,} characters of R")
        self._tokens = (token for token in _TOKEN.finditer(text) if token.lastgroup != "blank")
        self._kind, self._word = "", ""
        self._nesting = self._parentheses = 0
        self.line = 1  # of the next token
        self._advance()

    def statements(self) -> Iterator[tuple[int, Tree]]:
        """Each with the line on which it starts."""
        while self._skip(*_STATEMENT_ENDS):
            line, tree = self.line, self._expression()
            if self._word and self._word not in _STATEMENT_ENDS:
                raise self._unexpected()
            yield line, tree

    def _expression(self, looser: int = 0) -> Tree:
        """Up to the first operator that binds no tighter than `looser`."""
        self._nesting += 1
        _check_depth(self._nesting)
        tree = self._operand()
        while _BINDING.get(sign := self._sign(), 0) > looser:
            operands = [tree]
            # One call for a whole chain of `|` or `&`, which is long but not deep.
            while len(operands) < 2 or (sign in ("|", "&") and self._sign() == sign):
                self._advance()
                operands.append(self._expression(_BINDING[sign] - (sign in _RIGHT_TO_LEFT)))
            tree = _call(sign, operands)
        self._nesting -= 1
        return tree

    def _operand(self) -> Tree:
        self._skip("\n")
        kind, word = self._kind, self._word
        if word in _PROGRAMMING:
            raise InputError(f"`{word}` needs R, and teacher runs no R code")
        if kind not in ("number", "text", "name") and word not in ("(", "!", "-", "+"):
            raise self._unexpected()
        if word == "(":
            enclosed = self._enclosed()
            if len(enclosed) != 1:
                raise InputError("parentheses must hold one expression; write a list as c(...)")
            return enclosed[0]
        self._advance()
        if kind == "sign":
            return _call(word, [self._expression(_BINDING[f"{word}x"])])
        if kind == "number":
            number = float(word.removesuffix("L"))
            return int(number) if word.endswith("L") and number.is_integer() else number
        if kind == "text":
            return re.sub(r"\\(.)", _unescaped, word[1:-1])
        if self._sign() == "(":
            return _call(word, self._enclosed())
        return _WORDS.get(word, Name(word.strip("`")))

    def _enclosed(self) -> list[Tree]:
        self._parentheses += 1
        self._advance()
        trees = [] if self._sign() == ")" else [self._expression()]
        while self._sign() == ",":
            self._advance()
            trees.append(self._expression())
        if self._sign() != ")":
            raise self._unexpected()
        self._parentheses -= 1
        self._advance()
        return trees

    def _sign(self) -> str:
        """The next token if it is a sign. Only outside parentheses does a line's end count."""
        if self._parentheses:
            self._skip("\n")
        return _SYNONYMS.get(self._word, self._word) if self._kind == "sign" else ""

    def _skip(self, *words: str) -> bool:
        """Whether anything follows."""
        while self._word in words:
            self._advance()
        return bool(self._word)

    def _advance(self) -> None:
        self.line += self._word.count("\n")
        token = next(self._tokens, None)
        self._kind, self._word = (token.lastgroup or "", token[0]) if token else ("", "")

    def _unexpected(self) -> InputError:
        if self._word in ('"', "'"):
            return InputError(f"the quote {self._word} is never closed")
        if not self._word:
            return InputError("the expression is unfinished")
        hint = "; put a path or other text in straight quotes" * (self._word in "/~\\“”‘’")  # noqa: RUF001
        return InputError(f"unexpected {quote(self._word)}{hint}")


def parse(text: str) -> Tree:
    trees = [tree for _, tree in Parser(text).statements()]
    if len(trees) != 1:
        raise InputError(f"expected one expression, not {quote(text)}")
    return trees[0]


def names_in(tree: Tree) -> list[str]:
    if isinstance(tree, Call):
        return [name for argument in tree.arguments for name in names_in(argument)]
    return [tree.text] if isinstance(tree, Name) else []


def _call(function: str, arguments: list[Tree]) -> Call:
    depth = 1 + max((each.depth for each in arguments if isinstance(each, Call)), default=0)
    _check_depth(depth)
    return Call(function, tuple(arguments), depth)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"the expression is nested deeper than the limit of {MAX_DEPTH} levels")


def _unescaped(found: re.Match[str]) -> str:
    if found[1] not in _ESCAPES:
        raise InputError(f"cannot read the escape {found[0]}; in a path, write / for \\")
    return _ESCAPES[found[1]]


def statements_of(path: Path) -> list[tuple[str, Tree]]:
    """Each expression in a file of R, after its place."""
    text = read_text(path)
    with errors_at(path):
        parser = Parser(text)
    try:
        return [(f"{path}:{line}", tree) for line, tree in parser.statements()]
    except InputError as error:
        raise InputError(f"{path}:{parser.line}: {error}") from None
