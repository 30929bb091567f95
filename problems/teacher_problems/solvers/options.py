"""From a solver's own list of options, and a choice among them, to genes."""

import math
import re
import string
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from teacher import Categorical, InputError, Integer, Ordinal, Real

Gene = Categorical | Ordinal | Integer | Real
_RANGE = re.compile(r"range: [\[{]([^,]+), ?([^\]}]+)[\]}]")
_ENTRY = re.compile(r"^(# \[type: (\w+).*)\n(\S+) = (.*)", re.MULTILINE)


class Option(NamedTuple):
    """As the installed solver declares it."""

    default: Any
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[Any, ...] = ()  # empty for a number, and for text that the list leaves open

    def allows(self, value: Any) -> bool:
        if isinstance(self.default, bool):
            return value in (False, True)
        if isinstance(self.default, str):
            return isinstance(value, str) and (not self.choices or value in self.choices)
        is_number = isinstance(value, int | float) and self.low <= value <= self.high
        return is_number and (isinstance(self.default, float) or value % 1 == 0)

    def checked(self, name: str, value: Any) -> Any:
        if not self.allows(value):
            kind = "a whole number" if type(self.default) is int else "a number"
            wanted = f"{kind} from {self.low:g} to {self.high:g}"
            if isinstance(self.default, bool | str):
                wanted = " or ".join(map(str, self.choices)) or "text"
            raise InputError(f"the option {name} must be {wanted}, not {value!r}")
        return type(self.default)(value)


class Span(NamedTuple):
    """A sensible range. One that covers an order of magnitude is searched on a log scale."""

    low: float
    high: float


def flag(default: bool) -> Option:
    return Option(default, choices=(False, True))


def listed_in(text: str) -> dict[str, Option]:
    """The options in a file as both HiGHS and SCIP write it, with each type in a comment."""
    options = {}
    for about, kind, name, value in _ENTRY.findall(text):
        if kind == "bool":
            options[name] = flag(value.lower() == "true")
        elif kind in ("string", "char"):
            listed = re.search(r"range: \{(\w+)\}", about)
            letters = listed[1] if listed else string.ascii_letters * (kind == "char")
            options[name] = Option(value.strip('"'), choices=tuple(letters))
        elif ends := _RANGE.search(about):
            number = float if kind in ("double", "real") else int
            options[name] = Option(number(value), float(ends[1]), float(ends[2]))
    return options


def gene_for(name: str, option: Option, wanted: Any) -> Gene | None:
    """`wanted` is a gene, a Span, a list of choices, a tuple of levels, or None for the solver's.

    Values that this version of the solver lacks are left out, and its default is always in.
    """
    default = option.default
    if isinstance(wanted, Gene):
        return _own(name, option, wanted)
    wanted = _usual(name, option) if wanted is None else wanted
    if isinstance(wanted, Span):
        low = min(max(wanted.low, option.low), default)
        high = max(min(wanted.high, option.high), default)
        numeric: type[Real] = Real if isinstance(default, float) else Integer
        return numeric(low, high, default=default, log=0 < 10 * low <= high)
    values = [option.checked(name, value) for value in wanted if option.allows(value)]
    choices = list(dict.fromkeys([*values, default]))
    kind = Ordinal if isinstance(wanted, tuple) else Categorical
    return kind(choices, default=default) if choices[1:] else None


def check_known(names: Iterable[str], known: Mapping[str, Any], what: str) -> None:
    for name in names:
        if name not in known:
            close = "".join(f"; did you mean {n}?" for n in get_close_matches(name, known, 1))
            raise InputError(f"{name} is not {what}{close}")


def _own(name: str, option: Option, gene: Gene) -> Gene:
    for value in (gene.low, gene.high) if isinstance(gene, Real) else gene.choices:
        option.checked(name, value)
    if gene.default != option.default:
        raise InputError(f"the default of {name} must be the solver's own, {option.default!r}")
    return gene


def _usual(name: str, option: Option) -> Any:
    default, low, high, choices = option
    if choices:
        return list(choices)
    if not isinstance(default, str):
        if high - low <= 10:
            return Span(low, high)
        if 0 < default < math.inf:
            return Span(type(default)(default / 10) or 1, default * 10)
    raise InputError(f'give the values to try for {name}, as in tune={{"{name}": [...]}}')
