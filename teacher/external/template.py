"""Text with placeholders. A value that is put in is never split or read again."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from teacher.errors import InputError, unknown
from teacher.space import Space

# Other braces are plain text, so JSON and awk need no escapes.
_PLACEHOLDER = re.compile(r"\{\{([^\W\d][\w.-]*)\}\}|\{([^\W\d][\w.-]*)\}")
RUN_NAMES = ("instance", "seed", "scratch", "folder", "cutoff")
_PATH_FORMS: dict[str, Callable[[Any], str]] = {
    "name": lambda path: PurePath(str(path)).name,
    "stem": lambda path: PurePath(str(path)).stem,
    "folder": lambda path: str(PurePath(str(path)).parent),
}
_FORMULA_FORMS: dict[str, Callable[[Any], str]] = {
    "python": lambda formula: formula.python(),
    "c": lambda formula: formula.c(),
}

Field = tuple[str, Callable[[Any], str]]  # the name of a value, and how to write it


def word(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(word, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def instance_fields() -> dict[str, Field]:
    forms = {f"instance.{form}": ("instance", write) for form, write in _PATH_FORMS.items()}
    return forms | {name: (name, word) for name in ("instance", "folder")}


def fields_of(space: Space) -> dict[str, Field]:
    """Every placeholder that a problem with this space may use."""
    for name in space.keys() & {*RUN_NAMES, "parameters"}:
        raise InputError(f"{{{name}}} has a meaning of its own; give that gene another name")
    fields = instance_fields()
    for name in space.formulas:
        fields |= {f"{name}.{form}": (name, write) for form, write in _FORMULA_FORMS.items()}
    return fields | {name: (name, word) for name in (*RUN_NAMES, *space)}


class Template:
    def __init__(self, text: str, fields: Mapping[str, Field]) -> None:
        self.text = text
        self._parts: list[str | Field] = []
        pieces = _PLACEHOLDER.split(text)
        for plain, escaped, name in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
            if name and name not in fields:
                raise InputError(
                    f"{unknown('placeholder', name, fields)} ({{{{{name}}}}} is plain text)"
                )
            self._parts += [plain, fields[name] if name else f"{{{escaped}}}"]
        self._parts = [part for part in (*self._parts, pieces[-1]) if part]
        self.names = {part[0] for part in self._parts if isinstance(part, tuple)}
        self.is_bare = len(self._parts) == 1 and bool(self.names)

    def applies(self, values: Mapping[str, Any]) -> bool:
        """Not if it names an inactive parameter."""
        return all(values.get(name) is not None for name in self.names)

    def fill(self, values: Mapping[str, Any]) -> str:
        return "".join(p if isinstance(p, str) else p[1](values[p[0]]) for p in self._parts)

    def arguments(self, values: Mapping[str, Any]) -> Sequence[str]:
        """One, except that a placeholder by itself may be a choice of none or of several."""
        if self.is_bare and isinstance(value := values[self._parts[0][0]], list | tuple):
            return list(map(word, value))
        filled = self.fill(values)
        return [filled] if filled or not self.is_bare else []
