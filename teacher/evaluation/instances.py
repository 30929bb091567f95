"""Names and digests of instances, which are the same in any process and any folder."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path, PurePath
from types import FunctionType
from typing import Any

from joblib.hashing import NumpyHasher

from teacher.errors import InputError
from teacher.evaluation.snapshot import Snapshot, listed
from teacher.problem import Subdomain


def instance_names(subdomain: Subdomain) -> list[str] | None:
    instances = subdomain.instances
    if callable(instances):
        return None
    if isinstance(instances, Mapping):
        return [PurePath(n).name if os.path.isabs(n) else n for n in map(str, instances)]  # noqa: PTH117
    return [
        PurePath(instance).name if _is_file(instance) else f"{subdomain.name}[{position}]"
        for position, instance in enumerate(instances)
    ]


def instance_digests(subdomain: Subdomain) -> list[str] | None:
    """One for each listed instance. A path in an instance stands for the file's contents."""
    if callable(subdomain.instances):
        return None
    return list(map(_digest, listed(subdomain)))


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


def _digest(value: Any) -> str:
    try:
        return _Digest().hash(value)[:16]
    except RecursionError:  # a long chain of links: only repeated runs can tell if it changed
        return type(value).__name__


def _is_file(value: Any) -> bool:
    """A bare word is not taken for a path, or a file of that name would change the instance."""
    is_path = isinstance(value, PurePath) or (
        isinstance(value, str) and ("." in value or os.sep in value)
    )
    # Unlike Path.is_file, this accepts text that is too long or odd to be a path.
    return is_path and os.path.isfile(value)  # noqa: PTH113


class _Digest(NumpyHasher):
    def save(self, value: Any) -> None:
        if isinstance(value, type | FunctionType):
            self.write(value.__name__.encode())
        elif isinstance(value, set | frozenset):
            self.write(" ".join(sorted(map(_digest, value))).encode())
        elif _is_file(value):
            with Path(value).open("rb") as file:
                self.write(hashlib.file_digest(file, "sha256").digest())
        else:
            super().save(value)

    def memoize(self, value: Any) -> None:
        if not isinstance(value, tuple):  # whether equal tuples are one object is an accident
            super().memoize(value)
