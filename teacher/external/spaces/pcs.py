"""PCS, the format of ParamILS and SMAC, in its old syntax and its new. No line is skipped."""

import re
from pathlib import Path

from teacher.errors import InputError, errors_at
from teacher.external.spaces.builder import Builder, number
from teacher.external.words import lines_of
from teacher.space import Categorical, Integer, Ordinal, Parameter, Real, Space
from teacher.syntax import quote

_NAME = r"[^\s|&{}\[\](),=!<>`]+"
_HEADING = re.compile(r"(conditionals?|forbidden)\s*:", re.IGNORECASE)  # ParamILS needs them
_CHOICES = re.compile(rf"({_NAME})(?:\s+(categorical|ordinal))?\s*\{{(.*)\}}\s*\[([^\]]*)\]")
_RANGE = re.compile(
    rf"({_NAME})(?:\s+(integer|real))?\s*\[([^,\]]*),([^,\]]*)\]\s*\[([^\]]*)\]\s*(|i|l|il|li|log)"
)
_CONDITION = re.compile(rf"({_NAME})\s*\|(?!\|)(.*)")
_CLAUSE = re.compile(rf"({_NAME})(?:\s+in\s*\{{([^{{}}]*)\}}|\s*([=!<>]=|[=<>])\s*([^\s,()&|]+))")
_CONNECTIVES = {"&&": " and ", ",": " and ", "||": " or ", "(": "(", ")": ")"}
_BETWEEN_CLAUSES = re.compile(r"&&|\|\||\S")


def read_pcs(path: Path) -> Space:
    builder, rules = Builder(), []
    for place, written in lines_of(path):
        line = re.sub("[\"']", "", written)
        if line.startswith("{") or _CONDITION.match(line):
            rules.append((place, line))
        elif not _HEADING.fullmatch(line):
            with errors_at(place):
                builder.add(*_declaration(line))
    for place, line in rules:
        with errors_at(place):
            if found := _CONDITION.match(line):
                builder.require(found[1], _rule(builder, found[2]))
            elif line.endswith("}"):
                builder.forbid(_rule(builder, line[1:-1]))
            else:
                raise InputError(f"a forbidden combination must end with }}: {quote(line)}")
    with errors_at(path):
        return builder.space()


def _declaration(line: str) -> tuple[str, Parameter]:
    if found := _CHOICES.fullmatch(line):
        name, kind, listed, default = found.groups()
        choice = Ordinal if kind == "ordinal" else Categorical
        return name, choice(_items(listed), default=default.strip())
    if found := _RANGE.fullmatch(line):
        name, kind, *numbers, flags = found.groups()
        low, high, usual = (number(text.strip()) for text in numbers)
        numeric: type[Real] = Integer if kind == "integer" or "i" in flags else Real
        return name, numeric(low, high, default=usual, log="l" in flags)
    raise InputError(
        f"cannot read {quote(line)}; expected `name {{a, b}} [a]`, `name [1, 9] [3]`, "
        "`child | parent in {a}` or `{name=a, other=b}`"
    )


def _items(listed: str) -> list[str]:
    items = [item.strip() for item in listed.split(",")]
    if not all(re.fullmatch(r"[^\s{}]+", item) for item in items):
        raise InputError(f"expected values with one comma between them, not {quote(listed)}")
    return items


def _rule(builder: Builder, text: str) -> str:
    """As in Python, `&&` binds more tightly than `||`."""
    rule, end = "", 0
    for found in _CLAUSE.finditer(text):
        rule += _connectives(text[end : found.start()]) + _clause(builder, *found.groups())
        end = found.end()
    return rule + _connectives(text[end:])


def _clause(builder: Builder, name: str, listed: str | None, sign: str, value: str) -> str:
    if listed is not None:
        return builder.comparison(name, "in", _items(listed))
    sign = "==" if sign == "=" else sign
    if value in builder.genes and value not in getattr(builder.genes.get(name), "choices", ()):
        return f"{builder.term(name)} {sign} {builder.term(value)}"
    return builder.comparison(name, sign, value)


def _connectives(text: str) -> str:
    signs = _BETWEEN_CLAUSES.findall(text)
    if not set(signs) <= _CONNECTIVES.keys():
        raise InputError(f"cannot read {quote(text.strip())}; expected `a == b` or `a in {{b, c}}`")
    return "".join(_CONNECTIVES[sign] for sign in signs)
