"""Results made anywhere: a CSV file as a spreadsheet saved it, a DataFrame, or rows as dicts."""

import csv
import io
import math
import operator
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from os import PathLike
from typing import Any, NamedTuple

from teacher.analysis.columns import (
    ROLES,
    UNIT,
    Columns,
    bare,
    by_title,
    case_names,
    joined,
    key,
    position,
    settled,
)
from teacher.analysis.numbers import is_number, read_numbers
from teacher.errors import InputError, brief, errors_at, is_finite, unknown
from teacher.files import read_text

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 100
_TOTAL = re.compile(r"(grand|overall|sub)?(totals?|sum|average|avg|mean)")

Rows = Iterator[tuple[int, list[str]]]  # each after its line's number


class Reading(NamedTuple):
    """What the user said about a table."""

    named: Mapping[str, Sequence[str]]  # the titles of columns, by role or under "ignore"
    where: Mapping[str, Any]  # only rows with these cells count
    decimal: str | None


class Sheet(NamedTuple):
    """Columns with an entry for each result. A value is None where its cell is missing."""

    heuristics: list[str]
    subdomains: list[str]
    values: list[float | None]
    cases: list[str] | None
    where: Callable[[int], str]  # names an entry's line
    measure: str  # the title of the values
    notes: list[str]  # how the columns were taken, and rows that were left out


def read_sheet(table: Any, reading: Reading) -> Sheet:
    decimal = reading.decimal
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if isinstance(table, str | PathLike):
        return _from_file(str(table), reading)
    records = table.to_dict("records") if hasattr(table, "to_dict") else table
    records = list(records) if hasattr(records, "__iter__") else []
    if not records or not all(isinstance(record, Mapping) for record in records):
        raise InputError("give a file's name, a DataFrame, or rows as dicts, at least one")
    titles = list(dict.fromkeys(title for record in records for title in record))
    rows = ((n, [_as_text(r.get(t), decimal) for t in titles]) for n, r in enumerate(records))
    reading = reading._replace(decimal=decimal or ".")
    return _sheet(list(map(str, titles)), rows, "the table", "row ", reading, None)


def _from_file(path: str, reading: Reading) -> Sheet:
    text = unicodedata.normalize("NFC", read_text(path))  # an accent has two spellings
    text = re.sub(r"(?m)^```\w*$", "", text)  # the fence of a table that was copied from Markdown
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    # A line at a time, because a title need not be valid CSV.
    candidates = [
        (line, delimiter, next(csv.reader([words[: csv.field_size_limit()]], delimiter=delimiter)))
        for line, words in enumerate(islice(io.StringIO(text), _MOST_TITLE_ROWS), start=1)
        for delimiter in _DELIMITERS
    ]
    line, delimiter, header = max(candidates, key=lambda each: _likeness(each[2], reading.named))
    rows, usual = _rows(text, delimiter, path, after=line), "." if delimiter == "," else None
    return _sheet(header, rows, f"{path}:{line}", f"{path}:", reading, usual)


def _likeness(header: list[str], named: Mapping[str, Sequence[str]]) -> tuple[int, int]:
    """How much a line looks like the header: by its titles, and then by how many it has."""
    given = {key(title) for titles in named.values() for title in titles}
    known = len(given.intersection(map(key, header)))
    try:
        known += sum(map(bool, by_title(header, {})))
    except InputError:  # a title twice, which is reported if this is the header
        known += len(ROLES)
    titles = sum(any(map(str.isalpha, title)) for title in header)
    return known * (titles > 1), titles


def _rows(text: str, delimiter: str, path: str, after: int) -> Rows:
    """The rows after a line, each with its number."""
    lines = islice(io.StringIO(text), after, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield after + reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}:{after + reader.line_num}: {error}; check the quotes") from None


def _sheet(
    header: list[str], rows: Rows, top: str, source: str, reading: Reading, usual: str | None
) -> Sheet:
    """`top` names the header's line, and `source` goes before the number of any other."""
    header = [" ".join(title.split()) for title in header]
    while header and not header[-1]:
        header.pop()
    with errors_at(top):
        titled = by_title(header, reading.named)
        wanted = {position(header, title): value for title, value in reading.where.items()}
        if not titled.heuristic:
            raise InputError(
                f"no column names the heuristics among {brief(header)[:200]}; call it heuristic "
                "or algorithm, or name it with --heuristic (heuristic= in Python)"
            )
    kept = dict(_tidy(rows, header, source))
    notes = []
    names = titled.heuristic + titled.subdomain
    for pick, kind, is_of_kind in ((min, "units", _holds_units), (max, "totals", _holds_totals)):
        while kept and is_of_kind(kept[line := pick(kept)], names):
            del kept[line]
            notes.append(f"A row of {kind} was left out at {source}{line}.")
    if not kept:
        raise InputError(f"{top}: no results follow the header")
    for at, value in wanted.items():
        text, levels = _as_text(value, reading.decimal), {row[at]: 0 for row in kept.values()}
        if text not in levels:
            raise InputError(f"{top}: {unknown(header[at], text, levels)}")
        kept = {line: row for line, row in kept.items() if row[at] == text}
    lines, cells = list(kept), list(zip(*kept.values(), strict=True))
    kept.clear()
    with errors_at(top):
        columns = settled(header, cells, titled, reading.named)
    heuristics, subdomains = joined(cells, columns.heuristic), joined(cells, columns.subdomain)
    cases, texts = case_names(header, cells, columns), joined(cells, columns.value)

    def where(entry: int) -> str:
        return f"{source}{lines[entry]}"

    for role, column in zip(ROLES, (heuristics, subdomains, cases or []), strict=False):
        if "" in column:
            raise InputError(f"{where(column.index(''))}: the {role} is blank; fill in every row")
    numbers = read_numbers(texts, reading.decimal, usual, lambda text: where(texts.index(text)))
    for text, number in numbers.items():
        if number is not None and math.isinf(number):
            raise InputError(f"{where(texts.index(text))}: {text} is too large a number")
    notes += _about_columns(header, columns)
    values, measure = [numbers[text] for text in texts], header[columns.value[0]]
    return Sheet(heuristics, subdomains, values, cases, where, measure, notes)


def _tidy(rows: Rows, header: list[str], source: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each with a cell for every title, and without blank rows and repeats of the header."""
    width, keys = len(header), list(map(key, header))
    for line, cells in rows:
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"{source}{line}: more cells than the header has titles; put quotes round a "
                "name or a number that holds the separator"
            )
        # This tidies no-break spaces too, and keeps one copy of a name for all of its rows.
        row = [sys.intern(" ".join(cell.split())) for cell in cells[:width]]
        row += [""] * (width - len(row))
        if any(row) and not all(map(operator.eq, map(key, row), keys)):
            yield line, tuple(row)


def _about_columns(header: list[str], columns: Columns) -> Iterator[str]:
    titles = (" and ".join(header[at] for at in each) for each in columns)
    taken = [
        f"{title} as the {role}"
        for role, title in zip(ROLES, titles, strict=True)
        if title and bare(title) != role
    ]
    if taken:
        yield f"Columns: {', '.join(taken)}."
    used = set[int]().union(*columns)
    if not columns.case and (unused := [t for at, t in enumerate(header) if t and at not in used]):
        yield f"Unused columns: {brief(unused)}. To pair results, name one with --case."


def is_total(name: str) -> bool:
    return bool(_TOTAL.fullmatch(key(name)))


def _holds_units(row: Sequence[str], names: list[int]) -> bool:
    """No names and no number, so it cannot be a result."""
    is_unnamed = all(not row[at] or UNIT.fullmatch(row[at]) for at in names)
    return is_unnamed and not any(map(is_number, row))


def _holds_totals(row: Sequence[str], names: list[int]) -> bool:
    """With both names it would be a result: a heuristic may well be called "mean"."""
    return not all(row[at] for at in names) and any(map(is_total, row))


def _as_text(cell: Any, decimal: str | None) -> str:
    if is_finite(cell) and not isinstance(cell, int):
        return repr(float(cell)).removesuffix(".0").replace(".", decimal or ".")
    return "" if cell is None or str(cell) in ("nan", "<NA>") else str(cell)
