"""Instances: a private copy for every run, and a digest that notices when one has changed."""

import hashlib
import io
import os
import pickle
from collections.abc import Mapping
from pathlib import Path, PurePath
from types import FunctionType
from typing import Any

from joblib.hashing import NumpyHasher

from teacher.errors import InputError
from teacher.problem import Subdomain


class Snapshot:
    """An instance frozen as bytes. Thawing is many times faster than `copy.deepcopy`."""

    def __init__(self, instance: Any) -> None:
        self._code: list[Any] = []
        buffer = io.BytesIO()
        pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
        pickler.persistent_id = self._set_aside  # type: ignore[method-assign]
        pickler.dump(instance)
        self._bytes = buffer.getvalue()

    def copy(self) -> Any:
        unpickler = pickle.Unpickler(io.BytesIO(self._bytes))
        unpickler.persistent_load = self._code.__getitem__  # type: ignore[method-assign]
        return unpickler.load()

    def _set_aside(self, value: Any) -> int | None:
        """Classes and functions are shared, not copied: those of a notebook have no import path."""
        if not isinstance(value, type | FunctionType):
            return None
        self._code.append(value)
        return len(self._code) - 1


def listed(subdomain: Subdomain) -> Any:
    """The subdomain's instances by position, or its generator."""
    instances = subdomain.instances
    return list(instances.values()) if isinstance(instances, Mapping) else instances


def instance_names(subdomain: Subdomain) -> list[str] | None:
    instances = subdomain.instances
    if callable(instances):
        return None
    if isinstance(instances, Mapping):
        return [str(name) for name in instances]
    return [
        PurePath(instance).name if _is_file(instance) else f"{subdomain.name}[{position}]"
        for position, instance in enumerate(instances)
    ]


def instance_digests(subdomain: Subdomain) -> list[str] | None:
    """For each listed instance, a digest that is the same in any process and any folder."""
    if callable(subdomain.instances):
        return None
    return [_Digest().hash(instance)[:16] for instance in listed(subdomain)]


def check_instances(subdomain: Subdomain, seed: int) -> None:
    """Make and copy one instance, to report a mistake before any run."""
    instances = listed(subdomain)
    try:
        Snapshot(instances(seed) if callable(instances) else instances[0]).copy()
    except Exception as error:
        raise InputError(
            f"subdomain {subdomain.name!r} cannot give an instance ({type(error).__name__}: "
            f"{error}); it needs a list, or a function of one seed, of data that pickle can copy"
        ) from error


def _is_file(value: Any) -> bool:
    # Unlike Path.is_file, this accepts text that is too long or odd to be a path.
    return isinstance(value, str | PurePath) and os.path.isfile(value)  # noqa: PTH113


class _Digest(NumpyHasher):
    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            return value.__name__.encode()
        if isinstance(value, set | frozenset):
            return sorted(_Digest().hash(member).encode() for member in value)
        if _is_file(value) and (isinstance(value, PurePath) or "." in value or os.sep in value):
            with Path(value).open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
        return None

    def memoize(self, value: Any) -> None:
        if not isinstance(value, tuple):  # whether equal tuples are one object is an accident
            super().memoize(value)
