"""Checking a command's settings, so that a mistake can be traced to its key."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from teacher.errors import InputError, unknown


class SettingError(InputError):
    """A mistake at `keys`, such as ("measures", "cost")."""

    def __init__(self, keys: tuple[str, ...], cause: str) -> None:
        super().__init__(keys, cause)
        self.keys, self.cause = keys, cause

    def __str__(self) -> str:
        return f"{'.'.join(self.keys)}: {self.cause}"


@contextlib.contextmanager
def setting(*keys: str) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise SettingError((*keys, *error.keys), error.cause) from None
    except InputError as error:
        raise SettingError(keys, str(error)) from None


def table(value: Any, known: Collection[str] | None = None) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"must be a table of names and values, not {value!r}")
    for key in value:
        if known is not None and key not in known:
            raise SettingError((str(key),), str(unknown("key", key, known)))
    return value


def text(value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise InputError(f"must be text in quotes, not {value!r}")
    return value
