"""Files that lie among a program's instances and are none. Only the program can read them."""

import contextlib
import json
import re
from collections import Counter
from pathlib import Path

from teacher.data import report_skipped
from teacher.space import Space

_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e|copying)(\..*)?|.*\.md", re.IGNORECASE)
# How much a file of each kind counts for its kind being that of the instances. Others count 1.
_BY_PRODUCTS = {".json": 0.4, ".csv": 0.4, ".toml": 0.1, ".log": 0.1, ".out": 0.1, ".err": 0.1}
_LARGEST_EXPORT = 2**16


def strays_among(files: list[Path], space: Space, *, by_kind: bool = True) -> set[Path]:
    """Notes and exports; `by_kind`, also logs and tables beside a family of other files.

    They are named in a warning.
    """
    kinds = Counter(file.suffix.lower() for file in files if not _is_note(file))
    families = {kind: n * _BY_PRODUCTS.get(kind, 1) for kind, n in kinds.items() if n > 1}
    usual = max(families, key=families.__getitem__) if families and by_kind else None
    others = () if usual is None else _BY_PRODUCTS.keys() - {usual}
    found = [f for f in files if _is_note(f) or f.suffix.lower() in others or _is_export(f, space)]
    report_skipped([f"{file}: not taken for an instance" for file in found])
    return set(found)


def _is_note(file: Path) -> bool:
    return bool(_ABOUT_THE_DATA.fullmatch(file.name))


def _is_export(file: Path, space: Space) -> bool:
    with contextlib.suppress(OSError, ValueError, AttributeError, RecursionError):
        if file.suffix.lower() == ".json" and file.stat().st_size < _LARGEST_EXPORT:
            names = json.loads(file.read_bytes()).keys()
            return space.keys() - space.conditions.keys() <= names <= space.keys()
    return False
