"""What a program is given: its arguments, its environment, and files in its scratch folder."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from teacher.errors import InputError, brief, is_finite, is_list
from teacher.external.settings import SettingError, setting, table, text
from teacher.external.template import Field, Template, fields_of, word
from teacher.files import is_file, read_text
from teacher.space import Space

_FILE_KEYS = ("copy", "template", "text")
_SCRIPTS = (".awk", ".jar", ".jl", ".js", ".lua", ".pl", ".py", ".r", ".rb", ".sh")


class _File(NamedTuple):
    source: Template | None  # a file to copy
    lines: list[Template]  # what is written after it


class Inputs:
    """The settings of a Command that have placeholders, checked and ready to be filled."""

    def __init__(
        self, space: Space, folder: Path, command: Any, switch: Any, environment: Any, files: Any
    ) -> None:
        self._space, self._folder = space, folder
        self.names: set[str] = set()  # of all the values that reach the program
        with setting("space"):
            self._fields = fields_of(space)
        with setting("environment"):
            self._environment = {
                name: self._variable(name, value) for name, value in table(environment).items()
            }
        with setting("files"):
            self._files = {name: self._file(name, given) for name, given in table(files).items()}
        with setting("command"):
            groups = [self._group(item) for item in items_of(command)]
        with setting("switch"):
            rest = [self._switch(switch, name) for name in space if name not in self.names]
        # A group of arguments is left out together if it names an inactive parameter.
        self._groups = [each for group in groups for each in (rest if group is None else [group])]
        if rest and None not in groups:
            unused = brief(name for name in space if name not in self.names)
            raise SettingError(
                ("command",), f'nothing passes on {unused}; add a placeholder, or "{{parameters}}"'
            )
        self.names |= set(space)
        with setting("command"):
            self._check_arguments(command)

    def arguments(self, values: Mapping[str, Any]) -> list[str]:
        groups = (group for group in self._groups if all(part.applies(values) for part in group))
        return [each for group in groups for part in group for each in part.arguments(values)]

    def environment(self, values: Mapping[str, Any]) -> dict[str, str]:
        return {name: t.fill(values) for name, t in self._environment.items() if t.applies(values)}

    def write_files(self, values: Mapping[str, Any], scratch: Path) -> None:
        for name, (source, lines) in self._files.items():
            file = scratch / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if source and source.applies(values):
                shutil.copyfile(self._folder / source.fill(values), file)
            if lines:
                with file.open("a", encoding="utf-8") as opened:
                    opened.write("\n" * bool(source))  # the copy's last line may have no end
                    opened.writelines(line.fill(values) for line in lines if line.applies(values))

    def settings_in_files(self, values: Mapping[str, Any]) -> Iterator[str]:
        """The lines of files that depend on the heuristic."""
        for name, (source, lines) in self._files.items():
            for part in filter(None, (source, *lines)):
                if part.names & self._space.keys() and part.applies(values):
                    yield from (f"{name}: {line}" for line in part.fill(values).splitlines())

    def fixed_files(self) -> list[Path]:
        """The scripts and copies of every run. Other arguments may name files that it writes."""

        def named(parts: Iterable[Template | None]) -> Iterator[Path]:
            fixed = (part for part in parts if part and part.names <= {"folder"})
            paths = (self._folder / part.fill({"folder": self._folder}) for part in fixed)
            return filter(is_file, paths)

        arguments = named(part for group in self._groups[1:] for part in group)
        scripts = (file for file in arguments if file.suffix.lower() in _SCRIPTS)
        return [*scripts, *named(file.source for file in self._files.values())]

    def plain(self) -> dict[str, Any]:
        return {
            "command": [[part.text for part in group] for group in self._groups],
            "environment": {name: value.text for name, value in self._environment.items()},
            "files": {
                name: [source and source.text, "".join(line.text for line in lines)]
                for name, (source, lines) in self._files.items()
            },
        }

    def _template(self, given: Any) -> Template:
        is_plain = is_finite(given) or isinstance(given, os.PathLike)
        template = Template(str(given) if is_plain else text(given), self._fields)
        self.names |= template.names
        return template

    def _variable(self, name: str, value: Any) -> Template:
        with setting(name):
            if not name or "=" in text(name):
                raise InputError("this cannot be the name of a variable")
            return self._template(text(value))

    def _group(self, item: Any) -> list[Template] | None:
        return None if item == "{parameters}" else list(map(self._template, _listed(item)))

    def _switch(self, switch: Any, name: str) -> list[Template]:
        fields: dict[str, Field] = {"value": (name, word)}
        group = [Template(text(part).replace("{name}", name), fields) for part in _listed(switch)]
        if not any(part.names for part in group):
            raise InputError('it needs {value}, as in "--{name}={value}"')
        return group

    def _file(self, name: str, given: Any) -> _File:
        with setting(name):
            path = PurePath(text(name))
            if path.is_absolute() or ".." in path.parts or not path.parts:
                raise InputError("give a name inside the run's scratch folder")
            given = table({"text": given} if isinstance(given, str) else given, _FILE_KEYS)
            body = read_text(self._folder / text(given["template"])) if "template" in given else ""
            if more := text(given.get("text", "")):
                body = (body and body.removesuffix("\n") + "\n") + more
            lines = body.splitlines(keepends=True)
            source = self._template(given["copy"]) if "copy" in given else None
            if source and not source.names and not (self._folder / source.text).is_file():
                raise InputError(f"{self._folder / source.text}: no such file")
            return _File(source, list(map(self._template, lines or [""] * (not source))))

    def _check_arguments(self, command: Any) -> None:
        """Mistakes that the program might not complain of, or not clearly."""
        for before, item in pairwise(command):
            is_switch = isinstance(before, str) and before.startswith("-") and "{" not in before
            if is_switch and item in [f"{{{name}}}" for name in self._space.conditions]:
                raise InputError(
                    f'{item} can be inactive; write ["{before}", "{item}"] to leave both out then'
                )
        for part in (part for group in self._groups[1:] for part in group if not part.names):
            if part.text in ("<", ">", ">>", "|", "&&", "2>&1"):
                raise InputError(f'"{part.text}" needs a shell, and none is used; see "sh", "-c"')
            is_relative = "." in part.text and not part.text.startswith("/")
            is_beside = is_relative and is_file(self._folder / part.text)
            if is_beside and part.text not in self._files:
                raise InputError(
                    f"a run starts in an empty folder; write {{folder}}/{part.text} for your file, "
                    f"or {{scratch}}/{part.text} for a new one"
                )


def items_of(command: Any) -> list[Any]:
    if isinstance(command, str):
        example = ", ".join(f'"{part}"' for part in command.split()[:3])
        raise InputError(f"must be a list, because no shell splits it: [{example}, ...]")
    if not is_list(command) or isinstance(command, Mapping) or not command:
        raise InputError('give the program and its arguments, as in ["solver", "{instance}"]')
    return list(command)


def _listed(item: Any) -> list[Any]:
    return list(item) if isinstance(item, list | tuple) else [item]
