"""Results made anywhere: a CSV file as a spreadsheet saved it, a DataFrame, or rows as dicts."""

import csv
import io
import math
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from os import PathLike
from typing import Any, NamedTuple

from teacher.analysis.numbers import read_numbers
from teacher.errors import InputError, brief, is_finite
from teacher.files import read_text

_NEEDED = ("heuristic", "subdomain", "value")
_COLUMNS = (*_NEEDED, "case")
_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 100
_TOTAL = re.compile(r"(grand|overall|sub)?(totals?|sum|average|avg|mean)")
_UNIT = re.compile(r"\(.*\)|\[.*\]")

Row = tuple[str, ...]  # its cells in the order of _COLUMNS


class Sheet(NamedTuple):
    """Columns with an entry for each result. A value is None where its cell is missing."""

    heuristics: list[str]
    subdomains: list[str]
    values: list[float | None]
    cases: list[str] | None
    where: Callable[[int], str]  # names an entry's line
    unused: list[str]  # the other columns' titles
    notes: list[str]  # rows that were left out


def read_sheet(table: Any, decimal: str | None) -> Sheet:
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if isinstance(table, str | PathLike):
        return _from_file(str(table), decimal)
    records = table.to_dict("records") if hasattr(table, "to_dict") else table
    records = list(records) if hasattr(records, "__iter__") else []
    if not records or not all(isinstance(record, Mapping) for record in records):
        raise InputError("give a file's name, a DataFrame, or rows as dicts, at least one")
    titles = list(dict.fromkeys(title for record in records for title in record))
    header = [str(title) for title in titles]
    if missing := set(_NEEDED) - set(_keys(header)):
        raise InputError(f"the table has no column {brief(sorted(missing))}, only {brief(header)}")
    rows = ((n, [_as_text(r.get(t), decimal) for t in titles]) for n, r in enumerate(records))
    return _sheet(header, rows, "row ", decimal or ".", None)


def _from_file(path: str, decimal: str | None) -> Sheet:
    text = unicodedata.normalize("NFC", read_text(path))  # an accent has two spellings
    text = re.sub(r"(?m)^```\w*$", "", text)  # the fence of a table that was copied from Markdown
    closest, lacking = 1, set(_NEEDED)
    # A line at a time, because a title need not be valid CSV.
    for line, words in enumerate(islice(io.StringIO(text), _MOST_TITLE_ROWS), start=1):
        for delimiter in _DELIMITERS:
            header = next(csv.reader([words[: csv.field_size_limit()]], delimiter=delimiter))
            missing = set(_NEEDED) - set(_keys(header))
            if len(missing) < len(lacking):
                closest, lacking = line, missing
            if not missing:
                rows = _rows(text, delimiter, path, after=line)
                return _sheet(header, rows, f"{path}:", decimal, "." if delimiter == "," else None)
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    words = text.split("\n", closest)[closest - 1]
    raise InputError(
        f"{path}:{closest}: no header names the columns heuristic, subdomain and value (and, to "
        f"pair results, case); {words[:80]!r} lacks {brief(sorted(lacking))}"
    )


def _rows(text: str, delimiter: str, path: str, after: int) -> Iterator[tuple[int, list[str]]]:
    """The rows after a line, each with its number."""
    lines = islice(io.StringIO(text), after, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield after + reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}:{after + reader.line_num}: {error}; check the quotes") from None


def _sheet(
    header: list[str],
    rows: Iterator[tuple[int, list[str]]],
    source: str,
    decimal: str | None,
    usual: str | None,
) -> Sheet:
    keys = _keys(header)
    while not keys[-1]:
        keys.pop()
    if twice := [name for name in _COLUMNS if keys.count(name) > 1]:
        raise InputError(f"{source} two columns are named {twice[0]}; rename one")
    used = [keys.index(name) for name in _COLUMNS if name in keys]
    lines, kept = [], []
    for line, cells in rows:
        if len(cells) != len(keys):
            if any(map(str.strip, cells[len(keys) :])):
                raise InputError(
                    f"{source}{line}: more cells than the header has titles; put quotes round a "
                    "name or a number that holds the separator"
                )
            cells += [""] * len(keys)
        # This tidies no-break spaces too, and keeps one copy of a name for all of its rows.
        row = tuple([sys.intern(" ".join(cells[index].split())) for index in used])
        if any(row) and not (row[2][:1] in "vV" and tuple(_keys(row[:3])) == _NEEDED):
            lines.append(line)
            kept.append(row)
    notes = []
    for end, kind, is_of_kind in ((0, "units", _holds_units), (-1, "totals", _holds_totals)):
        while kept and is_of_kind(kept[end]):
            del kept[end]
            notes.append(f"A row of {kind} was left out at {source}{lines.pop(end)}.")
    if not kept:
        raise InputError(f"{source} no results follow the header")
    heuristics, subdomains, texts, *cases = ([row[i] for row in kept] for i in range(len(used)))
    kept.clear()
    cases = [column for column in cases if any(column)]

    def where(entry: int) -> str:
        return f"{source}{lines[entry]}"

    for name, column in zip(("heuristic", "subdomain", "case"), (heuristics, subdomains, *cases)):  # noqa: B905
        if "" in column:
            raise InputError(f"{where(column.index(''))}: the {name} is blank; fill in every row")
    numbers = read_numbers(texts, decimal, usual, lambda text: where(texts.index(text)))
    for text, number in numbers.items():
        if number is not None and math.isinf(number):
            raise InputError(f"{where(texts.index(text))}: {text} is too large a number")
    unused = [
        title.strip()
        for title, key in zip(header, keys, strict=False)
        if key not in (*_COLUMNS, "")
    ]
    values = [numbers[text] for text in texts]
    return Sheet(heuristics, subdomains, values, cases[0] if cases else None, where, unused, notes)


def is_total(name: str) -> bool:
    return bool(_TOTAL.fullmatch(_key(name)))


def _holds_units(row: Row) -> bool:
    """No names and no number, so it cannot be a result."""
    is_unnamed = all(not name or _UNIT.fullmatch(name) for name in row[:2])
    return is_unnamed and not any(map(str.isdigit, row[2]))


def _holds_totals(row: Row) -> bool:
    """With both names it would be a result: a heuristic may well be called "mean"."""
    labels = [label for label in (*row[:2], *row[3:]) if label]
    return not all(row[:2]) and any(map(is_total, labels))


def _keys(header: Sequence[str]) -> list[str]:
    """The titles as columns' names. "Value (s)" is the value, unless there is a plain "Value"."""
    keys = [_key(title) for title in header]
    free = set(_COLUMNS) - set(keys)
    bare = (_key(_UNIT.sub("", title[:100])) for title in header)
    return [name if name in free else key for key, name in zip(keys, bare, strict=True)]


def _key(title: str) -> str:
    """A column's title without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", title).lower()


def _as_text(cell: Any, decimal: str | None) -> str:
    if is_finite(cell) and not isinstance(cell, int):
        return repr(float(cell)).removesuffix(".0").replace(".", decimal or ".")
    return "" if cell is None or str(cell) in ("nan", "<NA>") else str(cell)
