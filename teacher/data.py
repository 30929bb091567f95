"""Instances and subdomains from users' files, through a problem's `read`."""

import glob
import logging
import random
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from teacher.errors import InputError, brief, unknown
from teacher.files import users_own
from teacher.problem import MOST_INSTANCES, Problem, Subdomain, defines

log = logging.getLogger("teacher")


def read_instances(problem: Problem, path: Path, name: str | None = None) -> dict[str, Any]:
    """A file's instances by name: the file's own, or `file#part` if it holds several."""
    _check_reads(problem)
    if not path.is_file():
        raise InputError(f"{path}: {'not a plain file' if path.exists() else 'no such file'}")
    try:
        found = problem.read(path)
        found = list(islice(found, MOST_INSTANCES + 1)) if isinstance(found, Iterator) else found
    except InputError as error:
        raise error if path.name in str(error) else InputError(f"{path}: {error}") from None
    except Exception as error:
        raise InputError(f"{path}: {type(error).__name__}: {error}") from error
    if not isinstance(found, list | Mapping):  # a tuple is likelier the parts of one instance
        raise InputError(f"{path}: read must return a list of instances, even of one: [instance]")
    parts = dict(found if isinstance(found, Mapping) else enumerate(found, start=1))
    if not parts:
        raise InputError(f"{path}: holds no instances")
    if len(parts) > MOST_INSTANCES:
        raise InputError(f"{path}: holds more than the limit of {MOST_INSTANCES:,} instances")
    name = name or path.name
    return {name if len(parts) == 1 else f"{name}#{key}": value for key, value in parts.items()}


def read_subdomains(
    problem: Problem, path: str | PathLike[str], *, skip: Container[Path] = ()
) -> list[Subdomain]:
    """Each subfolder as a subdomain, or each file if no subfolder holds an instance.

    Files that are not instances are skipped, and named in a warning to the logger "teacher".
    Those in `skip` are left out in silence.
    """
    _check_reads(problem)
    root = Path(path)
    if not root.is_dir():
        return [Subdomain(root.name, read_instances(problem, root))]
    entries = entries_of(root)
    skipped: list[str] = []
    first_paths: dict[Path, Path] = {}  # so that links to one file give equal instances

    def instances_in(files: Iterable[Path]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for file in sorted(file for file in files if file not in skip):
            source = first_paths.get(file.resolve(), file)
            try:
                found |= read_instances(problem, source, file.relative_to(root).as_posix())
                first_paths[file.resolve()] = source
            except InputError as error:
                skipped.append(str(error))
        return found

    groups = {entry.name: instances_in(files_below(entry)) for entry in entries if entry.is_dir()}
    loose = {entry.name: instances_in([entry]) for entry in entries if entry.is_file()}
    if any(groups.values()):
        skipped += [
            f"{root / name}: it is in no subfolder" for name, found in loose.items() if found
        ]
    elif any(loose.values()):
        groups = loose
    else:
        raise InputError(f"{root} holds no instances" + (f" ({skipped[0]})" if skipped else ""))
    report_skipped(skipped)
    return [Subdomain(name, instances) for name, instances in groups.items() if instances]


def read_data(problem: Problem, path: str) -> list[Subdomain]:
    """What `--data` stands for."""
    return list(problem.subdomains_in_folder(Path(path)) or read_subdomains(problem, path))


def hold_out(
    subdomains: Sequence[Subdomain], which: Sequence[str] | float, seed: int = 0
) -> list[Subdomain]:
    """Give the role "test" to the named subdomains, or to a random share of those that learn.

    A study refuses an instance that is both held out and learned on.
    """
    if isinstance(which, int | float):
        if not 0 <= which < 1:
            raise InputError(f"the share to hold out must be from 0 to below 1, not {which:g}")
        learning = [subdomain.name for subdomain in subdomains if subdomain.role == "learn"]
        count = max(round(which * len(learning)), which > 0)
        if count and len(learning) < 2:
            raise InputError("a share can be held out only of two or more subdomains to learn on")
        which = random.Random(seed).sample(learning, min(count, len(learning[1:])))
    held = set()
    for name in [which] if isinstance(which, str) else which:
        matches = [s.name for s in subdomains if s.name == name]
        matches = matches or [s.name for s in subdomains if s.name.rpartition(".")[0] == name]
        if not matches:
            raise unknown("subdomain to hold out", name, (s.name for s in subdomains))
        held.update(matches)
    return [replace(s, role="test") if s.name in held else s for s in subdomains]


def _check_reads(problem: Problem) -> None:
    if not defines(problem, "read"):
        raise InputError(f"{type(problem).__name__} cannot read files; add `def read(self, path)`")


def entries_of(folder: Path) -> list[Path]:
    """Its files and subfolders, but for hidden ones and teacher's own."""
    return users_own(sorted(e for e in folder.iterdir() if not e.name.startswith(".")), folder)


def files_below(folder: Path, pattern: str = "**") -> list[Path]:
    """Without hidden ones and teacher's own. Unlike Path.glob, this takes an absolute pattern."""
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return users_own(filter(Path.is_file, (folder / name for name in sorted(names))), folder)


def report_skipped(causes: Sequence[str]) -> None:
    """Each is a file, a colon and why. Files that were skipped for one reason share a line."""
    files = defaultdict(list)
    for file, _, why in (cause.partition(": ") for cause in causes):
        files[why].append(file)
    for why, names in files.items():
        log.warning("Skipped %s", ": ".join(filter(None, (brief(names, 3), why))))
