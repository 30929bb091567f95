"""The lines of parameters.txt."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from teacher.errors import InputError, errors_at
from teacher.external.irace.r_syntax import Call, Tree, names_in, parse
from teacher.external.irace.r_values import as_number, evaluate, without_exponent
from teacher.external.words import lines_of
from teacher.syntax import quote

USUAL_DIGITS, MOST_DIGITS = 4, 15

_FIELDS = {
    r"([\w.]+)\s+": "a name of letters, digits, . and _, and then a blank",
    r'"([^"]*)"\s*': 'a switch in double quotes, such as "--rate " or ""',
    r"([ir],log|[cior])\b(?!,)\s*": "a type: c, o, i, r, i,log or r,log",
    r"\(([^|]+|[^)]+)\)\s*": "a domain in parentheses, with no # in it",
    r"(?:\|\s*(\S.*))?$": "the end of the line, or | and a condition",
}
_CHOICE = re.compile(r'"([^"]*)"([^,\s]?)|([^,\s][^,]*)')


class Declaration(NamedTuple):
    """One parameter. It has either choices or two bounds, each a float if it is constant."""

    place: str
    switch: str
    kind: str  # c, o, i or r
    is_log: bool
    choices: tuple[str, ...]
    bounds: tuple[Tree, ...]
    condition: Tree  # True if there is none


@dataclass
class ParameterFile:
    path: Path
    digits: int
    declarations: dict[str, Declaration] = field(default_factory=dict)
    forbidden: list[tuple[str, Tree]] = field(default_factory=list)  # each after its place

    def switches(self, values: Mapping[str, Any]) -> str:
        """Those of the active parameters, as irace prints them."""
        return " ".join(
            each.switch + (without_exponent(value) if isinstance(value, float) else str(value))
            for name, each in self.declarations.items()
            if (value := values.get(name)) is not None
        )


def read_parameters(path: Path, digits: int = USUAL_DIGITS) -> ParameterFile:
    """`digits` holds unless the file sets its own."""
    file, section = ParameterFile(path, digits), ""
    for place, line in lines_of(path):
        with errors_at(place):
            if line.lower() in ("[forbidden]", "[global]"):
                section = line.lower()
            elif section == "[forbidden]":
                file.forbidden.append((place, parse(line)))
            elif section == "[global]":
                file.digits = _digits(line)
            else:
                name, declaration = _declaration(place, line)
                if name in file.declarations:
                    raise InputError(
                        f"{name} is already defined at {file.declarations[name].place}"
                    )
                file.declarations[name] = declaration
    if not file.declarations:
        raise InputError(f"{path}: defines no parameter")
    return file


def checked_digits(digits: int) -> int:
    if not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"digits must be from 1 to {MOST_DIGITS}, not {digits}")
    return digits


def _digits(line: str) -> int:
    if not (found := re.fullmatch(r"digits\s*=\s*([0-9]{1,9})", line)):
        raise InputError(f"[global] takes only `digits = N`, not {quote(line)}")
    return checked_digits(int(found[1]))


def _declaration(place: str, line: str) -> tuple[str, Declaration]:
    fields = []
    for pattern, expected in _FIELDS.items():
        if not (found := re.match(pattern, line)):
            raise InputError(f"expected {expected}, at {quote(line) if line else 'the end'}")
        fields.append(found[1])
        line = line[found.end() :]
    name, switch, kind, domain, condition = fields
    kind, _, log = kind.partition(",")
    choices, bounds = (_choices(domain), ()) if kind in "co" else ((), _bounds(domain))
    rule = True if condition is None else parse(condition)
    return name, Declaration(place, switch, kind, bool(log), choices, bounds, rule)


def _choices(domain: str) -> tuple[str, ...]:
    found = _CHOICE.findall(domain.strip())
    if any(glued for _, glued, _ in found):
        raise InputError(f"a comma must follow a closing quote in {quote(domain)}; none is escaped")
    choices = tuple(quoted or bare for quoted, _, bare in found)
    if not choices or len(set(choices)) < len(choices):
        raise InputError(f"the values in {quote(domain)} must be distinct, and at least one")
    return choices


def _bounds(domain: str) -> tuple[Tree, ...]:
    match parse(f"c({domain.rstrip().removesuffix(',')})"):
        case Call("c", (_, _) as bounds):
            trees = (parse(bound) if isinstance(bound, str) else bound for bound in bounds)
            return tuple(tree if names_in(tree) else as_number(evaluate(tree)) for tree in trees)
    raise InputError(f"a range is two bounds with a comma between them, not {quote(domain)}")
