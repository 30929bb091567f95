"""Instances as irace and SMAC list them, and the subdomains that they fall into."""

import os
from collections import defaultdict
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from teacher.data import files_below
from teacher.errors import InputError, brief
from teacher.external.words import lines_of
from teacher.files import file_digest, is_file
from teacher.problem import MOST_INSTANCES, Subdomain


class Instance(NamedTuple):
    """What the runner is told: an id, and a file or a name, perhaps with arguments of its own."""

    id: str
    words: tuple[str, ...]

    @property
    def content(self) -> tuple[str | bytes, ...]:
        """What makes two the same, where a path stands for what its file holds.

        An empty file can only tell the runner its name, so that is given as no path.
        """
        return tuple(os.fsencode(w) if size_of(Path(w)) == 0 else w for w in self.words)


_Groups = dict[str, list[Instance]]


def listed_lines(file: Path) -> list[tuple[str, str]]:
    """Each after its place."""
    lines = list(islice(lines_of(file), MOST_INSTANCES + 1))
    if not lines:
        raise InputError(f"{file}: lists no instances")
    if len(lines) > MOST_INSTANCES:
        raise InputError(f"{file}: lists more than the limit of {MOST_INSTANCES:,} instances")
    return lines


def files_in(folder: Path) -> list[str]:
    if not (files := files_below(folder)):
        raise InputError(f"{folder} {'holds no files' if folder.is_dir() else 'is not a folder'}")
    return list(map(str, files))


def divided(
    training: list[Instance],
    test: list[Instance],
    start: Path,
    folder: Path,
    block: int = 1,
    has_test_blocks: bool = False,
) -> tuple[list[Subdomain], list[str]]:
    """Subdomains, and notes on them. Runs begin in `start`, and names are seen from `folder`."""
    learning = _by_position(training, block) if block > 1 else _by_folder(training)
    subdomains = _subdomains(learning or {"train": training}, "learn", folder)
    how = "positions within blockSize" if block > 1 else "subfolders"
    notes = [f"The subdomains are the {how}: {brief(learning)}."] if learning else []
    seen = {_identity(instance, start) for instance in training} if test else set()
    unseen = [instance for instance in test if _identity(instance, start) not in seen]
    if repeats := len(test) - len(unseen):
        notes.append(f"{repeats} test instances are not held out, as they are also for training.")
    if unseen:
        has_blocks = block > 1 and has_test_blocks and not len(unseen) % block
        groups = _by_folder(unseen) or (_by_position(unseen, block) if has_blocks else {})
        named = {f"test/{name}": group for name, group in groups.items()} or {"test": unseen}
        if named.keys() & learning.keys():
            named = {"test/all": unseen}
        subdomains += _subdomains(named, "test", folder)
    return subdomains, notes


def _identity(instance: Instance, start: Path) -> tuple[str, ...]:
    return tuple(file_digest(start / w) if size_of(start / w) else w for w in instance.words)


def size_of(path: Path) -> int | None:
    """None unless it is a file that can be read."""
    return path.stat().st_size if is_file(path) and os.access(path, os.R_OK) else None


def _by_folder(instances: list[Instance]) -> _Groups:
    """By the first folder in which their paths differ. Empty if that makes no families."""
    folders = [instance.words[0].split("/")[:-1] for instance in instances]
    levels = zip(*folders, strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    groups = defaultdict(list)
    for instance, parts in zip(instances, folders, strict=True):
        groups["".join(parts[shared : shared + 1]) or "."].append(instance)
    return dict(groups) if 1 < len(groups) <= len(instances) / 2 else {}


def _by_position(instances: list[Instance], block: int) -> _Groups:
    """Named after their folders, if each has one to itself."""
    groups = [instances[position::block] for position in range(block)]
    by_folder = _by_folder(instances)
    if list(by_folder.values()) == groups:
        return by_folder
    return {f"position-{number}": group for number, group in enumerate(groups, start=1)}


def _subdomains(groups: _Groups, role: str, folder: Path) -> list[Subdomain]:
    """Each instance counts the same, as in irace, so a larger family weighs more."""
    mean_size = sum(map(len, groups.values())) / len(groups)
    # A repeated line is one instance, which must not be both learned on and held back.
    first = {each.words: each for group in reversed(groups.values()) for each in reversed(group)}
    subdomains = []
    for name, group in groups.items():
        named = {" ".join(i.words).removeprefix(f"{folder}/"): first[i.words] for i in group}
        subdomains.append(Subdomain(name, named, weight=len(group) / mean_size, role=role))
    return subdomains
