"""A column of numbers as a spreadsheet wrote it, with a decimal point or a decimal comma."""

import re
from collections.abc import Callable, Iterable

from teacher.errors import InputError

_MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
# Not NFKC, which would read a squared 10 as 102.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
_UNITS = "%$€£¥"
_SPELLINGS = {
    decimal: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}([{marks}])\d{{3}}(?:\1\d{{3}})*)(?:[{decimal}]\d*)?"
        rf"|[{decimal}]\d+)(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for decimal, marks in ((".", ", '\u2019\u00a0\u202f"), (",", ". '\u2019\u00a0\u202f"))
}


def read_numbers(
    texts: Iterable[str], decimal: str | None, usual: str | None, where: Callable[[str], str]
) -> dict[str, float | None]:
    """Each text's number, or None for a missing one. The whole column decides the decimal mark.

    `usual` is the mark that the file's format implies, and `where` names a text's line.
    """
    numbers: dict[str, float | None] = dict.fromkeys(texts)
    given = (text for text in numbers if text.lower() not in _MISSING)
    spelt = _without_common_unit({t: t if t.isascii() else t.translate(_TO_ASCII) for t in given})
    misfits = {
        mark: next((t for t, plain in spelt.items() if not _SPELLINGS[mark].fullmatch(plain)), None)
        for mark in decimal or ".,"
    }
    marks = [mark for mark, misfit in misfits.items() if misfit is None]
    if not marks:
        raise _no_number(spelt, misfits, where)
    if len(marks) == 2:
        doubtful = next((t for t in spelt if "," in t or ("." in t and usual != ".")), None)
        if doubtful:
            raise InputError(
                f"{where(doubtful)}: {doubtful} may have a decimal mark or a thousands separator; "
                "say which the decimal mark is with --decimal . or --decimal , (decimal= in Python)"
            )
    cleaning = dict.fromkeys(map(ord, "., '\u2019\u00a0\u202f")) | {ord(marks[0]): "."}
    numbers.update((text, float(plain.translate(cleaning))) for text, plain in spelt.items())
    return numbers


def is_number(text: str) -> bool:
    plain = text.translate(_TO_ASCII).strip(_UNITS + " ")
    return any(spelling.fullmatch(plain) for spelling in _SPELLINGS.values())


def _without_common_unit(spelt: dict[str, str]) -> dict[str, str]:
    """Pwin ignores scale, so a unit can go if every number has it."""
    for unit in _UNITS:
        if all(unit in plain for plain in spelt.values()):
            at_an_end = re.compile(rf"^([+-]?)[{unit}] ?| ?[{unit}]$")
            return {text: at_an_end.sub(r"\1", plain, 1) for text, plain in spelt.items()}
    return spelt


def _no_number(
    spelt: dict[str, str], misfits: dict[str, str | None], where: Callable[[str], str]
) -> InputError:
    for text, plain in spelt.items():
        if not any(_SPELLINGS[mark].fullmatch(plain) for mark in misfits):
            mark = f" with the decimal mark {next(iter(misfits))!r}" if len(misfits) == 1 else ""
            return InputError(f"{where(text)}: {text!r} is not a plain finite number{mark}")
    comma, point = map(str, misfits.values())
    return InputError(
        f"{where(comma)}: {comma} has a decimal comma, but {point} ({where(point)}) has a decimal "
        "point; use one throughout"
    )
