"""A Command from a TOML file, whose keys are the Command's settings."""

import contextlib
import inspect
import re
import tomllib
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from teacher.errors import InputError, is_list, unknown
from teacher.external.command import SETTINGS, Command
from teacher.external.settings import SettingError, setting, table, text
from teacher.external.spaces import read_space
from teacher.files import read_text
from teacher.formula import Formula
from teacher.problem import Subdomain
from teacher.problem_checks import check_problem
from teacher.space import Categorical, Integer, Ordinal, Real, Space

_TYPES = {kind.__name__.lower(): kind for kind in (Real, Integer, Categorical, Ordinal, Formula)}
_KEYS = (*SETTINGS, "forbidden")
_MAX_CHARACTERS = 2**20


class Scenario(Command):
    """Paths start at the file's folder. Keywords replace the file's settings."""

    def __init__(self, path: str | PathLike[str], /, **changes: Any) -> None:
        self._file, self._text = Path(path), read_text(path)
        with self._located():
            settings = {**table(_parse(self._text), _KEYS), **table(changes, _KEYS)}
            with setting("folder"):
                folder = self._file.parent / Path(text(settings.get("folder", "."))).expanduser()
            space = _space(settings.pop("space", {}), settings.pop("forbidden", []), folder)
            super().__init__(**{**settings, "folder": folder}, space=space)
            self.title = self._file.name
            check_problem(self)

    def subdomains(self) -> list[Subdomain]:
        with self._located():
            return super().subdomains()

    @contextlib.contextmanager
    def _located(self) -> Iterator[None]:
        try:
            yield
        except SettingError as error:
            is_astray = len(error.keys) > 1 and error.keys[-1] in _KEYS
            hint = f" (if it is the setting {error.keys[-1]}, move it above the first [table])"
            line = _line_of(error.keys, self._text)
            where = f"{self._file}:{line}" if line else self._file
            raise InputError(f"{where}: {error}{hint * is_astray}") from None
        except InputError as error:
            raise InputError(f"{self._file}: {str(error).removeprefix('Scenario: ')}") from None


def _parse(source: str) -> dict[str, Any]:
    if len(source) > _MAX_CHARACTERS:
        raise InputError(f"longer than the limit of {_MAX_CHARACTERS:,} characters")
    try:
        return tomllib.loads(source)
    except RecursionError:
        raise InputError("nested too deeply") from None
    except ValueError as error:
        hint = "; put a pattern in single quotes, which keep its backslashes" * ("\\" in str(error))
        raise InputError(f"not TOML: {error}{hint}") from None


def _space(given: Any, forbidden: Any, folder: Path) -> Space:
    with setting("space"):
        space = read_space(folder / text(given)) if isinstance(given, str) else _listed(given)
    conditions = {name: rule.text for name, rule in space.conditions.items()}
    with setting("forbidden"):
        if is_list(forbidden):
            forbidden = [*(rule.text for rule in space.forbidden), *forbidden]
        return Space(space, conditions=conditions, forbidden=forbidden)


def _listed(given: Any) -> Space:
    if not table(given):
        raise InputError("add a [space] table with the parameters to tune")
    genes, conditions = {}, {}
    for name, arguments in given.items():
        with setting(name):
            genes[name] = _gene(table(arguments))
        if "when" in arguments:
            conditions[name] = arguments["when"]
    return Space(genes, conditions=conditions)


def _gene(given: Mapping[str, Any]) -> Any:
    if "type" not in given:
        table(given, {key for kind in _TYPES.values() for key in _keys_of(kind)})
        raise InputError(f"`type` is missing; choose from {', '.join(_TYPES)}")
    if not (kind := _TYPES.get(text(given["type"]).lower())):
        raise unknown("type", given["type"], _TYPES)
    arguments = {k: v for k, v in table(given, _keys_of(kind)).items() if k not in ("type", "when")}
    for name, parameter in inspect.signature(kind).parameters.items():
        if parameter.default is parameter.empty and name not in arguments:
            raise InputError(f"`{name}` is missing")
    if not isinstance(arguments.get("log", False), bool):
        raise InputError("`log` must be true or false, with no quotes")
    return kind(**arguments)


def _keys_of(kind: type) -> list[str]:
    return ["type", "when", *inspect.signature(kind).parameters]


def _line_of(keys: tuple[str, ...], source: str) -> int | None:
    """tomllib keeps no positions, so this looks for each key after the one that holds it."""
    position = None
    for key in keys:
        start = r"^[ \t\[]*" if position is None else r"(?:^|[.{,])[ \t]*"
        written = re.compile(rf"""{start}["']?{re.escape(key)}["']?[ \t]*[=.\]]""", re.MULTILINE)
        if not (found := written.search(source, position or 0)):
            break
        position = found.end() - 1
    return None if position is None else source.count("\n", 0, position) + 1
