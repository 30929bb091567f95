"""Instance files that may be compressed."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any

_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".lzma": lzma.open,
}


def is_compressed(file: Path) -> bool:
    return file.suffix.lower() in _OPENERS


def plain_name(file: Path) -> str:
    return (file.stem if is_compressed(file) else file.name).lower()


def unpacked(file: Path) -> bytes:
    with _OPENERS.get(file.suffix.lower(), open)(file, "rb") as opened:
        return opened.read()
