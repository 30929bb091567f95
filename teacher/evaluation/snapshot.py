"""A private copy of an instance for every run."""

import io
import pickle
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

_shared_code: WeakValueDictionary[int, Any] = WeakValueDictionary()


class Snapshot:
    """An instance frozen as bytes. Thawing is many times faster than `copy.deepcopy`."""

    def __init__(self, instance: Any) -> None:
        buffer = io.BytesIO()
        freezer = _Freezer(buffer)
        freezer.dump(instance)
        self._bytes, self._kept_alive = buffer.getvalue(), freezer.code
        self.size = len(self._bytes)

    def copy(self) -> Any:
        return pickle.loads(self._bytes)


class _Freezer(pickle.Pickler):
    """Classes and functions are shared, not copied: those of a notebook have no import path."""

    def __init__(self, buffer: io.BytesIO) -> None:
        super().__init__(buffer, pickle.HIGHEST_PROTOCOL)
        self.code: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, type | FunctionType) or value is _shared:
            return NotImplemented
        self.code.append(value)
        _shared_code[id(value)] = value
        return _shared, (id(value),)


def _shared(identity: int) -> Any:
    return _shared_code[identity]
