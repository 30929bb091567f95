"""What is known of a program's instances before a run: from a table, or from a command."""

import csv
import json
import math
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

from teacher.errors import InputError, brief, errors_at
from teacher.files import read_text
from teacher.syntax import quote

_MISSING = ("", "na", "n/a", "?", "none", "null")
_NOT_COMPUTED = -512  # SATzilla's mark
_PRINTED = re.compile(r"^\s*([^\s:=]+)\s*[\s:=]\s*(\S+)\s*$", re.MULTILINE)


class FeatureTable:
    """A CSV file with a header, whose rows are an instance and then its numbers."""

    def __init__(self, path: Path) -> None:
        self.path, self._rows = path, dict[str, dict[str, float]]()
        table = csv.reader(read_text(path).split("\n"), skipinitialspace=True)
        rows = ([field.strip() for field in row] for row in table if "".join(row).strip())
        names = next(rows, [])[1:]
        self._names = list(filter(None, names))
        if not self._names or all(re.fullmatch(r"-?[\d.]+", name) for name in self._names):
            raise InputError(f"{path}: expected a header like `instance,size,ratio`, with commas")
        if len(set(self._names)) < len(self._names):
            raise InputError(f"{path}: the header names a feature twice")
        for instance, *fields in rows:
            with errors_at(f"{path}:{table.line_num}"):
                if len(fields) != len(names):
                    raise InputError(f"expected an instance and {len(names)} numbers, with commas")
                pairs = zip(names, fields, strict=True)
                self._rows[os.path.normpath(instance)] = {n: _feature(n, v) for n, v in pairs if n}

    def of(self, instance: Any) -> dict[str, float]:
        """All NaN, if it has no row."""
        return self._row(instance) or dict.fromkeys(self._names, math.nan)

    def notes(self, instances: Iterable[Any]) -> list[str]:
        """On those that have no row."""
        missing = [PurePath(str(each)).name for each in instances if not self._row(each)]
        return [f"{self.path} has no features of {brief(missing, 3)}."] if missing else []

    def _row(self, instance: Any) -> dict[str, float] | None:
        """A row may name a file from the table's folder, or by any end of its path."""
        path = PurePath(os.path.normpath(str(instance)))
        ends = [str(PurePath(*path.parts[start:])) for start in range(len(path.parts))]
        names = (os.path.relpath(path, self.path.parent), *ends, path.stem)
        return next(filter(None, map(self._rows.get, names)), None)


def printed_features(output: str) -> dict[str, float]:
    """From a JSON object, or from lines of a name and a number."""
    try:
        found = json.loads(output) if output.lstrip()[:1] == "{" else dict(_PRINTED.findall(output))
    except ValueError as error:
        raise InputError(f"the output is not JSON: {error}") from None
    if not found:
        raise InputError("expected lines such as `clauses: 850`, or a JSON object")
    return {name: _feature(name, value) for name, value in found.items()}


def _feature(name: str, value: Any) -> float:
    try:
        number = math.nan if str(value).lower() in _MISSING else float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} is {quote(str(value))}, not a number") from None
    return math.nan if number == _NOT_COMPUTED else number
