"""The lines of other tuners' files. Their commands are split as by a shell, and none is run."""

import math
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from teacher.errors import InputError
from teacher.files import read_text
from teacher.syntax import quote

_QUOTED = re.compile(r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\"""")
_PLAIN = re.compile(r"""[^'"\\]*+""")


def shell_sign(text: str) -> str | None:
    """The first sign outside quotes that would make a shell do more than split the text."""
    found = re.search(r"[|;&<>`$]", _QUOTED.sub("", text))
    return found[0] if found else None


def expanded(text: str) -> str:
    """With the values of `$NAME` and `~/`. InputError if it needs more of a shell than that."""
    text = re.sub(r"(?<!\S)~(?=/)", lambda _: shlex.quote(os.path.expanduser("~")), text)  # noqa: PTH111
    text = os.path.expandvars(text)
    if sign := shell_sign(text):
        cause = "an unset variable or a command" if sign == "$" else sign
        raise InputError(f"{quote(text)} has {cause}, and no shell is run; move it into the runner")
    return text


def split(text: str) -> list[str]:
    if _PLAIN.fullmatch(text):
        return re.findall(r"[^ \t\n]+", text)  # shlex is slow
    try:
        return shlex.split(text)
    except ValueError:
        raise InputError(f"a quote is never closed in {quote(text)}") from None


def lines_of(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that says something, after its place. As in the tuners, no quote protects a `#`."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if text := line.partition("#")[0].strip():
            yield f"{path}:{number}", text


def number_in(text: str) -> float | None:
    """As R's `as.numeric`, with None for NaN and for text that is no number."""
    try:
        number = float(text.replace("_", "?"))  # Python alone takes 1_000
    except ValueError:
        return None
    return None if math.isnan(number) else number
