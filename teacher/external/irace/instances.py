"""The instances that an irace scenario names."""

import os
from pathlib import Path

from teacher.errors import InputError, errors_at
from teacher.external import words
from teacher.external.irace.options import Options
from teacher.external.listed import Instance, divided, files_in, listed_lines, size_of
from teacher.problem import Subdomain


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


def read_instances(options: Options, part: str) -> list[Instance]:
    """Those for "train" or for "test", in irace's order and with its ids."""
    vector = "instances" if part == "train" else "testInstances"
    folder, listing = f"{part}InstancesDir", f"{part}InstancesFile"
    if vector in options:
        found = [_words(options.place(vector), line) for line in options.texts(vector)]
    elif listing in options:
        found = [_words(*line) for line in listed_lines(options.path(listing))]
        old = _old_default_before_list(options) if part == "train" else None
        if root := options.path(folder) if folder in options else old:
            found = [(f"{root}/{first}", *rest) for first, *rest in found]
    elif folder in options or (part == "train" and _old_default(options)):
        with errors_at(options.place(folder)):
            found = [(file,) for file in files_in(options.path(folder, "Instances"))]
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
    first, *_ = _words(*listed_lines(options.path("trainInstancesFile"))[0])
    if os.path.exists(options.path("execDir", ".") / first) or not os.path.exists(root / first):  # noqa: PTH110
        return None
    runner = options.path("targetRunner", "./target-runner")
    return None if size_of(runner) and b"Instances" in runner.read_bytes() else root


def _words(place: str, line: str) -> tuple[str, ...]:
    with errors_at(place):
        return tuple(words.split(words.expanded(line))) or ("",)
