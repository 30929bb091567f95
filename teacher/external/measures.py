"""Numbers from what a program printed or wrote. Standard error is never read."""

import contextlib
import json
import math
import re
import reprlib
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from teacher.effort import CLOCKS
from teacher.errors import InputError, as_input_error
from teacher.external.problem import OutputError
from teacher.external.process import Ended
from teacher.external.settings import table, text
from teacher.files import read_text

# Indented over several lines, or on one.
_JSON_OBJECT = re.compile(r"^\{\n(?:[ \t].*\n)*+\}|^[ \t]*\{.*", re.MULTILINE)
Reader = Callable[[str, Path], float]  # from standard output and the scratch folder


class Measure:
    """A pattern, `{"pattern": ...}` or `{"json": ...}` with an optional `"file"`, or a Reader."""

    def __init__(self, name: str, given: str | Mapping[str, str] | Reader) -> None:
        if name in CLOCKS:
            raise InputError("every run has this measure; give yours another name")
        self.name = name
        self._function = given if callable(given) else None
        if callable(given):
            self.plain: Mapping[str, str] = {}
            return
        self.plain = table(
            given if isinstance(given, Mapping) else {"pattern": given}, ("pattern", "json", "file")
        )
        if ("pattern" in self.plain) == ("json" in self.plain):
            raise InputError("give either a `pattern` or a `json` key")
        for value in self.plain.values():
            text(value)
        if not (file := self.plain.get("file", "-")) or file.startswith("/"):
            raise InputError("`file` must be a name inside the run's scratch folder")
        self._pattern = pattern(self.plain["pattern"]) if "pattern" in self.plain else None
        if self._pattern and self._pattern.groups != 1:
            raise InputError(r"the pattern needs one group, round the number: 'cost: (\S+)'")

    def read(self, ended: Ended, scratch: Path) -> float:
        try:
            return self._number(self._found(ended, scratch))
        except InputError as error:
            raise OutputError(f"{self.name}: {error}") from None

    def _found(self, ended: Ended, scratch: Path) -> Any:
        if self._function:
            with as_input_error():
                return self._function(ended.output, scratch)
        file = self.plain.get("file")
        found = self._find(self._text_of(file, scratch) if file else ended.output)
        if found is not None:
            return found
        wanted = f"JSON line has the key '{self.plain.get('json')}'"
        wanted = f"line matches '{self._pattern.pattern}'" if self._pattern else wanted
        is_astray = not file and self._find(ended.errors) is not None
        hint = "; one does on standard error, which is never read" * is_astray
        raise InputError(f"no {wanted} in {file or 'standard output'}{hint}")

    def _text_of(self, file: str, scratch: Path) -> str:
        """A name may be a glob, since programs often name their output after their input."""
        found = [scratch / file] if (scratch / file).exists() else list(scratch.glob(file))
        if len(found) != 1 or not found[0].is_file():
            raise InputError(f"the program wrote {len(found) or 'no'} files {file}")
        return read_text(found[0])

    def _find(self, printed: str) -> Any:
        """The last, because solvers print better values as they go."""
        if self._pattern:
            last = deque(self._pattern.finditer(printed), maxlen=1)
            return last[0][1] if last else None
        key = self.plain["json"]
        for candidate in (printed, *reversed(_JSON_OBJECT.findall(printed))):
            with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                value = json.loads(candidate)
                for part in [key] if key in value else key.split("."):
                    value = value[part]
                return "null" if value is None else value
        return None

    def _number(self, found: Any) -> float:
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if math.isfinite(number := float(found)):
                return int(number) if number.is_integer() and abs(number) < 2**53 else number
        raise InputError(f"{reprlib.repr(found)} is not a finite number")


def pattern(given: Any) -> re.Pattern[str]:
    try:
        return re.compile(text(given), re.MULTILINE)
    except (re.error, RecursionError, OverflowError) as error:
        raise InputError(f"'{given}' is not a regular expression: {error}") from None
