"""Subdomains from folders and globs. The program reads the files; we only name them."""

import glob
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teacher.data import entries_of
from teacher.errors import InputError, brief, is_list
from teacher.external.settings import setting, table, text
from teacher.files import users_own
from teacher.problem import Subdomain, check_listed

log = logging.getLogger("teacher")
_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e|copying)(\..*)?|.*\.md", re.IGNORECASE)


def is_instance(file: Path) -> bool:
    return not _ABOUT_THE_DATA.fullmatch(file.name)


def find_subdomains(instances: Any, folder: Path) -> list[Subdomain]:
    """`instances` maps names to places, or is one place, whose subfolders are the subdomains."""
    if isinstance(instances, Mapping):
        return [_subdomain(name, given, folder) for name, given in instances.items()]
    root = path_at(instances, folder) if not is_list(instances) else None
    if root and root.is_dir():
        entries = entries_of(root)
        if subfolders := [entry for entry in entries if entry.is_dir()]:
            if loose := [entry.name for entry in entries if entry.is_file()]:
                log.warning("Skipped in %s, as they are in no subfolder: %s", root, brief(loose))
            return [Subdomain(each.name, _files(each, folder)) for each in subfolders]
    return [Subdomain("all", _files(instances, folder))]


def _subdomain(name: str, given: Any, folder: Path) -> Subdomain:
    with setting(name):
        given = given if isinstance(given, Mapping) else {"files": given}
        options = dict(table(given, ("files", "values", "role", "weight")))
        if ("files" in options) == ("values" in options):
            raise InputError("give either `files` or `values`")
        if "files" in options:
            return Subdomain(name, _files(options.pop("files"), folder), **options)
        values = options.pop("values")
        if not is_list(values):
            raise InputError(f"`values` must be a list, not {values!r}")
        check_listed(name, values)
        return Subdomain(name, {str(value): value for value in values}, **options)


def _files(places: Any, folder: Path) -> list[Path]:
    files = [
        file for place in (places if is_list(places) else [places]) for file in _at(place, folder)
    ]
    if not files:
        raise InputError("give a folder, a glob or a list of files")
    return list(dict.fromkeys(files))


def _at(place: Any, folder: Path) -> list[Path]:
    path = path_at(place, folder)
    if path.is_file():
        return [path]
    if path.is_dir():
        found, fault = _matches(path, "**"), f"the folder {path} holds no instances"
    else:
        found, fault = _matches(folder, str(Path(place).expanduser())), f"no file matches {path}"
    if skipped := [file.name for file in found if not is_instance(file)]:
        log.warning("Skipped in %s: %s", path, brief(skipped))
    if len(skipped) == len(found):
        raise InputError(fault)
    return list(filter(is_instance, found))


def _matches(root: Path, pattern: str) -> list[Path]:
    """Unlike Path.glob, this leaves out hidden files, and takes a pattern from the top."""
    names = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    return users_own(filter(Path.is_file, (root / name for name in sorted(names))), root)


def path_at(place: Any, folder: Path) -> Path:
    if place == "":
        raise InputError("is empty; give a folder, a glob or a list of files")
    return folder / Path(place if isinstance(place, os.PathLike) else text(place)).expanduser()
