"""Names and digests of instances, which are the same in any process and any folder."""

import hashlib
import os
import random
import time
from collections.abc import Hashable, Mapping
from pathlib import Path, PurePath
from types import FunctionType
from typing import Any, NamedTuple

from joblib.hashing import NumpyHasher

from teacher.errors import InputError
from teacher.evaluation.snapshot import Snapshot
from teacher.external.listed import Instance
from teacher.files import is_file
from teacher.problem import Subdomain, listed

_SAMPLED, _SAMPLING_SECONDS = 40, 0.1


def instance_names(subdomain: Subdomain) -> list[str] | None:
    instances = subdomain.instances
    if callable(instances):
        return None
    if isinstance(instances, Mapping):
        return [PurePath(n).name if os.path.isabs(n) else n for n in map(str, instances)]  # noqa: PTH117
    return [
        PurePath(instance).name if _names_a_file(instance) else f"{subdomain.name}[{position}]"
        for position, instance in enumerate(instances)
    ]


class Identity(NamedTuple):
    digest: str  # for a study to know the instance again. A path stands for the file's contents
    content: Hashable  # equal for two instances only if they are surely the same


def instance_identities(subdomain: Subdomain) -> list[Identity]:
    """There are none for a generator."""
    if callable(subdomain.instances):
        return []
    instances = list(listed(subdomain))  # all alive at once, so that no two share an `id`
    return list(map(_identity, instances))


def repeats_itself(subdomain: Subdomain) -> bool:
    """Whether a generator is seen to give one instance for two seeds, and so has few in all."""
    seen: dict[Hashable, Any] = {}
    end, seeds = time.monotonic() + _SAMPLING_SECONDS, random.Random(0)
    while callable(subdomain.instances) and len(seen) < _SAMPLED and time.monotonic() < end:
        try:
            instance = subdomain.instances(seeds.randrange(2**31))
            content = _identity(instance).content
        except Exception:  # the run that meets such a seed will report it
            return False
        if content in seen:
            return True
        seen[content] = instance
    return False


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


def _identity(value: Any) -> Identity:
    hasher = _Digest()
    try:
        digest = hasher.hash(value)[:16]
    except RecursionError:  # a long chain of links: only repeated runs can tell if it changed
        return Identity(type(value).__name__, id(value))
    if isinstance(value, Instance):  # its id is only its place in irace's list
        return Identity(digest, _identity(value.content).content)
    return Identity(digest, digest if hasher.is_whole else id(value))


def _names_a_file(value: Any) -> bool:
    """A bare word is not taken for a path, or a file of that name would change the instance."""
    is_path = isinstance(value, PurePath) or (
        isinstance(value, str) and ("." in value or os.sep in value)
    )
    return is_path and is_file(value)


class _Digest(NumpyHasher):
    is_whole = True  # False if instances may differ in what the digest leaves out

    def save(self, value: Any) -> None:
        if isinstance(value, type | FunctionType):
            self.write(value.__name__.encode())
            self.is_whole &= "<" not in value.__qualname__ or isinstance(value, type)
        elif isinstance(value, set | frozenset):
            self.write(" ".join(sorted(_identity(each).digest for each in value)).encode())
        elif _names_a_file(value):
            with Path(value).open("rb") as file:
                self.write(hashlib.file_digest(file, "sha256").digest())
                self.is_whole &= file.tell() > 0  # an empty file stands for its name
        else:
            super().save(value)

    def memoize(self, value: Any) -> None:
        if not isinstance(value, tuple):  # whether equal tuples are one object is an accident
            super().memoize(value)
