"""Instance files."""

import csv

from teacher.errors import InputError, errors_at
from teacher.external import words
from teacher.external.listed import Instance, files_in, listed_lines
from teacher.external.smac.options import Options


def read_instances(options: Options, prefix: str = "") -> list[Instance]:
    """Each is a name and perhaps its specifics. The seeds of an instance-seed file are not used."""
    if (key := f"{prefix}instance_file") not in options:
        return []
    if (path := options.path(key)).is_dir():
        suffix = options.get(f"{prefix}instance_suffix", options.get("instance_suffix", ""))
        rows = [[file] for file in files_in(path) if file.endswith(suffix)]
    else:
        rows = [_fields(*line) for line in listed_lines(path)]
    if not rows:
        raise InputError(f"{options.place(key)}: {path} has no instances")
    has_seeds = all(row[1:] and row[0].lstrip("-").isdigit() for row in rows)
    if has_seeds and not all((options.root / row[0]).exists() for row in rows):
        rows = [row[1:] for row in rows]
    return [Instance("", each) for each in dict.fromkeys(map(tuple, rows))]


def _fields(place: str, line: str) -> list[str]:
    with errors_at(place):
        return next(csv.reader([line])) if '","' in line else words.split(line) or [""]
