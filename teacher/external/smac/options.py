"""The lines of a scenario file, under any of the names that the tuners have given them."""

import re
from pathlib import Path

from teacher.errors import InputError, errors_at
from teacher.external.spaces.builder import number
from teacher.external.words import lines_of

# Case, - and _ make no difference.
_OTHER_NAMES = {
    "algo": "algoexec ta",
    "execdir": "algoexecdir",
    "paramfile": "pcsfile pcsfn",
    "deterministic": "algodeterministic",
    "run_obj": "runobjective",
    "overall_obj": "intraobj intrainstanceobj",
    "cutoff_time": "cutoff algocutofftime targetruncputimelimit",
    "cutoff_length": "algocutofflength",
    "runcount_limit": "tarunlimit totalnumrunslimit numrunslimit numberofrunslimit",
    "wallclock_limit": "runtimelimit",
    "tuner_timeout": "cputimelimit tunertimelimit algorunstimelimit",
    "instance_file": "instances instancedir instanceseedfile traininstfn",
    "test_instance_file": "testinstances testinstancedir testinstanceseedfile testinstfn",
    "instance_suffix": "",
    "test_instance_suffix": "",
    "feature_file": "instancefeaturefile featurefn",
}
_NAMES = {
    other: name
    for name, others in _OTHER_NAMES.items()
    for other in (name.replace("_", ""), *others.split())
}
_LINE = re.compile(r"([\w-]+)(?:\s*=|\s|$)\s*(.*)")
_NO_LIMIT = 2**31 - 1  # as Java's SMAC writes it


def is_scenario(file: Path) -> bool:
    """irace's has the same name, but no `algo`."""
    lines = (_LINE.fullmatch(line) for _, line in lines_of(file))
    return any(found and _name(found[1]) in ("algo", "paramfile") for found in lines)


class Options(dict[str, str]):
    def __init__(self, file: Path) -> None:
        self.file, self.ignored = file, list[str]()
        self._places: dict[str, str] = {}
        for place, line in lines_of(file):
            if not (found := _LINE.fullmatch(line)):
                raise InputError(f"{place}: expected `name = value`")
            if not (name := _name(found[1])):
                self.ignored.append(found[1])
            elif found[2]:
                self[name], self._places[name] = found[2], f"{place}: {found[1]}"
        for name in {"algo", "paramfile"} - self.keys():
            raise InputError(f"{file}: set {name}")
        # SMAC starts from the current folder, which for AClib is a few above the scenario's.
        folder, *above = file.absolute().parents
        roots = (folder, Path.cwd(), *above)
        self.root = next((root for root in roots if self._seen_from(root, "paramfile")), folder)

    def place(self, name: str) -> str:
        return self._places.get(name, f"{self.file}: {name}")

    def path(self, name: str) -> Path:
        if not (path := self._seen_from(self.root, name)):
            raise InputError(f"{self.place(name)}: {self[name]} is not found from {self.root}")
        return path

    def limit(self, name: str) -> float | None:
        if self.get(name, "inf").lower() in ("inf", "max", "none"):
            return None
        with errors_at(self.place(name)):
            if not (value := number(self[name])) > 0:
                raise InputError(f"must be above 0, not {self[name]}")
        return value if value < _NO_LIMIT else None

    def _seen_from(self, root: Path, name: str) -> Path | None:
        given = Path(self.get(name, ".").strip("\"'")).expanduser()
        places = (root / given, root / self.get("execdir", ".") / given)
        return next(filter(Path.exists, places), None)


def _name(written: str) -> str | None:
    return _NAMES.get(re.sub("[-_]", "", written).lower())
