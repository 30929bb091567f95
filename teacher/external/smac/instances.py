"""Instance files and feature files."""

import csv
import math
from pathlib import Path

from teacher.errors import InputError, errors_at
from teacher.external.irace import words
from teacher.external.irace.instances import Instance, files_below
from teacher.external.irace.places import lines_of
from teacher.external.smac.options import Options
from teacher.external.spaces.builder import number
from teacher.files import read_text

_MISSING = -512  # SATzilla's mark for a feature that was not computed


def read_instances(options: Options, prefix: str = "") -> list[Instance]:
    """Each is a name and perhaps its specifics. The seeds of an instance-seed file are not used."""
    if (key := f"{prefix}instance_file") not in options:
        return []
    if (path := options.path(key)).is_dir():
        suffix = options.get(f"{prefix}instance_suffix", options.get("instance_suffix", ""))
        rows = [[file] for file in files_below(path) if file.endswith(suffix)]
    else:
        rows = [_fields(*line) for line in lines_of(path)]
    if not rows:
        raise InputError(f"{options.place(key)}: {path} has no instances")
    has_seeds = all(row[1:] and row[0].lstrip("-").isdigit() for row in rows)
    if has_seeds and not all((options.root / row[0]).exists() for row in rows):
        rows = [row[1:] for row in rows]
    return [Instance("", each) for each in dict.fromkeys(map(tuple, rows))]


def read_features(path: Path) -> dict[str, dict[str, float]]:
    table = csv.reader(read_text(path).split("\n"), skipinitialspace=True)
    rows, features = ([field.strip() for field in row] for row in table if any(row)), {}
    if not any(names := next(rows, [])[1:]):
        raise InputError(f"{path}: expected a header such as `instance,size,ratio`, with commas")
    for instance, *fields in rows:
        with errors_at(f"{path}:{table.line_num}"):
            if len(fields) != len(names):
                raise InputError(f"expected an instance and {len(names)} numbers, with commas")
            values = (math.nan if text in ("", "NA", "?") else number(text) for text in fields)
            known = (math.nan if value == _MISSING else float(value) for value in values)
            features[instance] = {n: value for n, value in zip(names, known, strict=True) if n}
    return features


def _fields(place: str, line: str) -> list[str]:
    with errors_at(place):
        return next(csv.reader([line])) if '","' in line else words.split(line) or [""]
