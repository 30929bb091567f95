"""Lines of numbers in instance files, with errors that name the file and the line."""

import re
import reprlib
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from teacher import InputError, read_text

LARGEST = 2**53  # every whole number up to here is exact in a float

_NUMBER = re.compile(r"[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,3})?", re.ASCII)
_PLAIN_WHOLE = re.compile(r"[0-9]{1,40}").fullmatch
_PUNCTUATION = re.compile(r'[#";,]')
_SPACED_FIELDS = re.compile(r"[^\s;,][\s;]+[^\s;,]")


class Line(NamedTuple):
    """A line that is not blank, split into fields. `position` counts from 1."""

    path: Path
    position: int
    fields: list[str]

    @property
    def keyword(self) -> str:
        return self.fields[0].lower()

    @property
    def starts_with_number(self) -> bool:
        return bool(_NUMBER.match(self.fields[0]))

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}:{self.position}: {cause}")

    def expect(self, form: str) -> list[str]:
        """The fields, which must be as many as the words of `form`, such as "profit weight"."""
        if len(self.fields) != len(form.split()):
            raise self.error(f"expected `{form}`, found {reprlib.repr(' '.join(self.fields))}")
        return self.fields

    def number(self, field: str, what: str, least: int = -LARGEST, most: int = LARGEST) -> Decimal:
        """A field as an exact number within limits; `what` names it in an error."""
        if not _NUMBER.fullmatch(field):
            hint = "; write decimals with a point, and no other marks" if "," in field else ""
            raise self.error(f"{what} must be a number, not {reprlib.repr(field)}{hint}")
        value = Decimal(field)
        if not least <= value <= most:
            limit = f"at least {least}" if value < least else f"at most {most}"
            raise self.error(f"{what} must be {limit}, not {field}")
        return value

    def whole(self, field: str, what: str, least: int = 0, most: int = LARGEST) -> int:
        if _PLAIN_WHOLE(field) and least <= (plain := int(field)) <= most:
            return plain  # most fields are plain, and Decimal is slow
        value = self.number(field, what, least, most)
        if value != int(value):
            raise self.error(f"{what} must be a whole number, not {field}")
        return int(value)


def read_lines(path: Path) -> list[Line]:
    """The lines with something on them, at least one. Text from a `#` on is a comment."""
    rows = map(_split, read_text(path).split("\n"))
    lines = [Line(path, position, row) for position, row in enumerate(rows, start=1) if row]
    if not lines:
        raise InputError(f"{path}:1: the file is empty")
    return lines


def _split(text: str) -> list[str]:
    """Where blanks or semicolons part the fields, a comma inside one is not a separator."""
    if not _PUNCTUATION.search(text):
        return text.split()
    text = text.partition("#")[0].replace('"', "")
    separators = ";" if _SPACED_FIELDS.search(text) else ";,"
    for separator in separators:
        text = text.replace(separator, " ")
    return [field for piece in text.split() if (field := piece.strip(","))]
