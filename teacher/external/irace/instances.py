"""irace's instances, and the subdomains that they fall into."""

import os
from collections import defaultdict
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from teacher.errors import InputError, brief, errors_at
from teacher.external.irace import words
from teacher.external.irace.options import Options
from teacher.external.irace.places import lines_of
from teacher.external.problem import digest
from teacher.files import users_own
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
        return tuple(os.fsencode(w) if _size(Path(w)) == 0 else w for w in self.words)


_Groups = dict[str, list[Instance]]


def subdomains_of(options: Options) -> tuple[list[Subdomain], list[str]]:
    """With notes on how they were made."""
    training, test = read_instances(options, "train"), read_instances(options, "test")
    if not training:
        raise InputError(f"{options.file}: set trainInstancesDir or trainInstancesFile")
    block = options.whole("blockSize", 1)
    if not block or len(training) % block:
        raise InputError(
            f"{options.place('blockSize')} must divide the number of instances, {len(training)}"
        )
    start, is_listed = options.path("execDir", "."), "testInstancesFile" in options
    subdomains, notes = divided(training, test, start, options.folder, block, is_listed)
    if root := _old_default_before_list(options):
        notes.append(f"As in irace 3, the listed instances are in {root}.")
    return subdomains, notes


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


def read_instances(options: Options, part: str) -> list[Instance]:
    """Those for "train" or for "test", in irace's order and with its ids."""
    vector = "instances" if part == "train" else "testInstances"
    folder, listing = f"{part}InstancesDir", f"{part}InstancesFile"
    if vector in options:
        found = [_words(options.place(vector), line) for line in options.texts(vector)]
    elif listing in options:
        found = _listed(options.path(listing))
        old = _old_default_before_list(options) if part == "train" else None
        if root := options.path(folder) if folder in options else old:
            found = [(f"{root}/{first}", *rest) for first, *rest in found]
    elif folder in options or (part == "train" and _old_default(options)):
        with errors_at(options.place(folder)):
            found = [(file,) for file in files_below(options.path(folder, "Instances"))]
    else:
        found = []
    return [Instance(f"{n}{'t' * (part == 'test')}", each) for n, each in enumerate(found, start=1)]


def _old_default(options: Options) -> Path | None:
    """Before irace 4, the training instances were in ./Instances unless the scenario said."""
    root = options.folder / "Instances"
    return root if not options.is_written("trainInstancesDir") and root.is_dir() else None


def _old_default_before_list(options: Options) -> Path | None:
    """That folder, if the first listed file is only there and the runner does not add it itself."""
    root = _old_default(options)
    if not root or "trainInstancesFile" not in options or "instances" in options:
        return None
    [(first, *_), *_] = _listed(options.path("trainInstancesFile"))
    if os.path.exists(options.path("execDir", ".") / first) or not os.path.exists(root / first):  # noqa: PTH110
        return None
    runner = options.path("targetRunner", "./target-runner")
    return None if _size(runner) and b"Instances" in runner.read_bytes() else root


def _listed(file: Path) -> list[tuple[str, ...]]:
    lines = list(islice(lines_of(file), MOST_INSTANCES + 1))
    if not lines:
        raise InputError(f"{file}: lists no instances")
    if len(lines) > MOST_INSTANCES:
        raise InputError(f"{file}: lists more than the limit of {MOST_INSTANCES:,} instances")
    return [_words(*line) for line in lines]


def _identity(instance: Instance, start: Path) -> tuple[str, ...]:
    return tuple(digest(start / word) if _size(start / word) else word for word in instance.words)


def _size(path: Path) -> int | None:
    """None unless it is a file that can be read. A word may be too long or odd for a path."""
    return path.stat().st_size if os.path.isfile(path) and os.access(path, os.R_OK) else None  # noqa: PTH113


def _words(place: str, line: str) -> tuple[str, ...]:
    with errors_at(place):
        return tuple(words.split(words.expanded(line))) or ("",)


def files_below(root: Path) -> list[str]:
    files = []
    for folder, subfolders, names in os.walk(root, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        files += [Path(folder, name) for name in names if not name.startswith(".")]
    if not (files := users_own(files, root)):
        raise InputError(f"{root} {'holds no files' if root.is_dir() else 'is not a folder'}")
    return sorted(map(str, files))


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
