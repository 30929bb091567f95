"""Subdomains from folders and globs. The program reads the files; we only name them."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teacher.data import files_below, report_skipped
from teacher.errors import InputError, is_list
from teacher.external.settings import setting, table, text
from teacher.external.strays import strays_among
from teacher.problem import Subdomain, check_listed
from teacher.space import Space


def find_subdomains(instances: Any, folder: Path, space: Space) -> list[Subdomain]:
    """`instances` maps names to places, or is one place, whose subfolders are the subdomains."""
    if isinstance(instances, Mapping):
        return [_subdomain(name, given, folder, space) for name, given in instances.items()]
    files, groups = _files(instances, folder, space), defaultdict(list)
    if not is_list(instances) and (root := path_at(instances, folder)).is_dir():
        for file in files:
            groups[file.relative_to(root).parts[0] if file.parent != root else ""].append(file)
    if not (subfolders := sorted(filter(None, groups))):
        return [Subdomain("all", files)]
    report_skipped([f"{file}: it is in no subfolder" for file in groups[""]])
    return [Subdomain(name, groups[name]) for name in subfolders]


def _subdomain(name: str, given: Any, folder: Path, space: Space) -> Subdomain:
    with setting(name):
        given = given if isinstance(given, Mapping) else {"files": given}
        options = dict(table(given, ("files", "values", "role", "weight")))
        if ("files" in options) == ("values" in options):
            raise InputError("give either `files` or `values`")
        if "files" in options:
            return Subdomain(name, _files(options.pop("files"), folder, space), **options)
        values = options.pop("values")
        if not is_list(values):
            raise InputError(f"`values` must be a list, not {values!r}")
        check_listed(name, values)
        return Subdomain(name, {str(value): value for value in values}, **options)


def _files(places: Any, folder: Path, space: Space) -> list[Path]:
    listed = places if is_list(places) else [places]
    if not (files := [file for place in listed for file in _at(place, folder, space)]):
        raise InputError("give a folder, a glob or a list of files")
    return list(dict.fromkeys(files))


def _at(place: Any, folder: Path, space: Space) -> list[Path]:
    if (path := path_at(place, folder)).is_file():
        return [path]
    if path.is_dir():
        found, fault = files_below(path), f"the folder {path} holds no instances"
    else:
        found, fault = files_below(folder, str(Path(place).expanduser())), f"no file matches {path}"
    if len(strays := strays_among(found, space, by_kind=path.is_dir())) == len(found):
        raise InputError(fault)
    return [file for file in found if file not in strays]


def path_at(place: Any, folder: Path) -> Path:
    if place == "":
        raise InputError("is empty; give a folder, a glob or a list of files")
    return folder / Path(place if isinstance(place, os.PathLike) else text(place)).expanduser()
