"""Results made anywhere: a CSV file as a spreadsheet saved it, a DataFrame, or rows as dicts."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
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


class Sheet(NamedTuple):
    """Columns with an entry for each result. A value is None where its cell is missing."""

    heuristics: list[str]
    subdomains: list[str]
    values: list[float | None]
    cases: list[str] | None
    where: Callable[[int], str]  # names an entry's line
    unused: list[str]  # the other columns' titles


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
    if missing := set(_NEEDED) - set(map(_key, header)):
        raise InputError(f"the table has no column {brief(sorted(missing))}, only {brief(header)}")
    rows = ((n, [_as_text(r.get(t), decimal) for t in titles]) for n, r in enumerate(records))
    return _sheet(header, rows, "row ", decimal or ".", None)


def _from_file(path: str, decimal: str | None) -> Sheet:
    text = unicodedata.normalize("NFC", read_text(path))  # an accent has two spellings
    # A line at a time, because a title need not be valid CSV.
    for line, words in enumerate(islice(io.StringIO(text), _MOST_TITLE_ROWS), start=1):
        for delimiter in _DELIMITERS:
            header = next(csv.reader([words[: csv.field_size_limit()]], delimiter=delimiter))
            if set(_NEEDED) <= set(map(_key, header)):
                rows = _rows(text, delimiter, path, after=line)
                return _sheet(header, rows, f"{path}:", decimal, "." if delimiter == "," else None)
    first = text.strip().partition("\n")[0][:80]
    raise InputError(
        f"{path}:1: no header names the columns heuristic, subdomain and value (and, to pair "
        f"results, case); the file begins {first!r}"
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
    keys = list(map(_key, header))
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
        row = tuple([cells[index].strip() for index in used])
        if any(row) and not (row[2][:1] in "vV" and tuple(map(_key, row[:3])) == _NEEDED):
            lines.append(line)
            kept.append(row)
    if not kept:
        raise InputError(f"{source} no results follow the header")
    heuristics, subdomains, texts, *cases = map(list, zip(*kept, strict=True))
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
    return Sheet(heuristics, subdomains, values, cases[0] if cases else None, where, unused)


def _key(title: str) -> str:
    """A column's title without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", title).lower()


def _as_text(cell: Any, decimal: str | None) -> str:
    if is_finite(cell) and not isinstance(cell, int):
        return repr(float(cell)).removesuffix(".0").replace(".", decimal or ".")
    return "" if cell is None or str(cell) in ("nan", "<NA>") else str(cell)
