"""What the ready-made solvers share."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from platformdirs import user_cache_path

from teacher import (
    Cause,
    Effort,
    Heuristic,
    InputError,
    Outcome,
    Problem,
    Space,
    Subdomain,
    read_subdomains,
)
from teacher_problems.solvers.answers import Answer, Referee, digest, stamp, write_whole
from teacher_problems.solvers.cutoff import HEADROOM, GapEffort, explain, measured_cutoff, sample_of
from teacher_problems.solvers.files import is_compressed, plain_name, unpacked
from teacher_problems.solvers.options import Gene, Option, check_known, gene_for

_USUAL_SECONDS, _USUAL_RUNS = 480, 1500
_LEAST_RUNS = 40  # that a study's time must pay for, if they all reach the cutoff
_MOST_CUTOFF = 60  # seconds, for a study that counts only runs
_OWN_LIMIT = 0.9  # of the cutoff, so that the solver can tell its gap before it is killed


class Solver(Problem):
    """A subclass lists the installed solver's options, names those that matter, and runs it.

    Parameters
    ----------
    data
        A folder of instances, whose subfolders are the subdomains.
    cutoff
        The most seconds for a run. By default five times the defaults' slowest on a sample.
    threads
        For each run. With more than one, wall time is tuned in place of CPU time.
    tune
        More options: their names, or a mapping from names to lists of values or to genes.
    drop
        The names of options to leave at their defaults.
    fixed
        Any of the solver's options, for every run.
    """

    suffixes: tuple[str, ...]
    curated: Mapping[str, Any]  # for each option that matters, what `gene_for` takes
    conditions: Mapping[str, str] = {}  # each is another option's name, and a test of its value
    never_tuned: str  # a pattern of the options that change what counts as an answer
    our_limits: tuple[str, ...] = ()  # options that we set
    tolerance = 1e-5  # relative, between two optima
    usage: str  # a name for the exported file, and below it how the solver is given that
    _seconds: float = _USUAL_SECONDS  # the study's
    _tells_gap = True  # for which it must stop itself before the cutoff

    def __init__(
        self,
        data: str | PathLike[str] | None = None,
        *,
        cutoff: float | None = None,
        threads: int = 1,
        tune: str | Iterable[str] | Mapping[str, Any] = (),
        drop: str | Iterable[str] = (),
        **fixed: Any,
    ) -> None:
        self.version, self.options = self.installed()
        self.objective = "cpu_time" if threads == 1 else "wall_time"
        self.cutoff = self._given_cutoff = cutoff
        self.threads = threads
        self.budget, self.budget_effort = _USUAL_RUNS, _USUAL_SECONDS
        if isinstance(cutoff, int | float):
            self.budget_effort = max(_USUAL_SECONDS, 2 * _LEAST_RUNS * cutoff)
        self._added = dict(tune) if isinstance(tune, Mapping) else dict.fromkeys(_names(tune))
        self._dropped = _names(drop)
        self._check_names([*self._added, *self._dropped, *fixed])
        self.fixed = {name: self.options[name].checked(name, v) for name, v in fixed.items()}
        # Cutoffs and the defaults' answers hold for as long as all of this stays the same.
        facts = type(self).__name__, self.version, threads, sorted(self.fixed.items())
        self.cache = user_cache_path("teacher") / "solvers" / digest(facts)
        self.space, self._subdomains = self._space(self.curated), list[Subdomain]()
        if data is not None:
            self._subdomains = self.subdomains_in_folder(Path(data))

    def installed(self) -> tuple[str, dict[str, Option]]:
        """The solver's version and its options. InputError says how to install it."""
        raise NotImplementedError

    def run(self, settings: Mapping[str, Any], file: Path, seed: int, seconds: float) -> Answer:
        raise NotImplementedError

    def features(self, instance: Path) -> dict[str, float]:
        """Counts that cost about as much as reading it. InputError if the solver cannot do that."""
        raise NotImplementedError

    def try_reading(self, file: Path) -> None:
        self.features(file)

    def written(self, settings: Mapping[str, Any]) -> str:
        """In the solver's own format."""
        raise NotImplementedError

    def converter(self, file: Path) -> Callable[[bytes], bytes] | None:
        """What makes the unpacked file readable for the solver, unless it is so as it lies."""
        return bytes if is_compressed(file) and file.suffix != ".gz" else None

    def curated_for(self, files: Sequence[Path]) -> Mapping[str, Any]:
        """Without the options that cannot matter for such instances."""
        return self.curated

    def settings(self, heuristic: Mapping[str, Any]) -> dict[str, Any]:
        """All that differs from the solver as it comes."""
        return self.changes(heuristic) | self.fixed

    def changes(self, heuristic: Mapping[str, Any]) -> dict[str, Any]:
        return {name: v for name, v in heuristic.items() if v != self.options[name].default}

    def subdomains(self) -> list[Subdomain]:
        if not self._subdomains:
            raise InputError(f"give a folder of {', '.join(self.suffixes)} files: --data FOLDER")
        return self._subdomains

    def read(self, path: Path) -> list[Path]:
        """Each file is unpacked and tried once, so that a broken one costs a study no runs."""
        if not plain_name(path).endswith(self.suffixes):
            raise InputError(f"not named *{', *'.join(self.suffixes)}")
        file = readable = path.absolute()
        key, convert = digest(stamp(file)), self.converter(file)
        if convert:
            readable = self.cache.parent / "models" / key / plain_name(file)
        if not ((mark := self.cache / f"{key}.readable").exists() and readable.exists()):
            content = unpacked(file) if convert or is_compressed(file) else b""
            if convert:
                write_whole(readable, convert(content))
            self.try_reading(readable)
            write_whole(mark, b"")
        return [readable]

    def subdomains_in_folder(self, path: Path) -> list[Subdomain]:
        """Files that lie side by side are one family."""
        found = read_subdomains(self, path)
        if path.is_dir() and all((path / each.name).is_file() for each in found):
            named: list[Any] = [each.instances for each in found]
            files = {name: file for each in named for name, file in each.items()}
            found = [Subdomain(path.resolve().name or "all", files)]
        self.space, self._subdomains = self._space(self.curated_for(sample_of(found))), found
        return found

    def plan_cutoff(self, seconds: float | None, cutoff: float | None) -> None:
        self.cutoff = self._given_cutoff or cutoff
        self._seconds = seconds or _MOST_CUTOFF * _LEAST_RUNS

    def effort_rules(self) -> Effort:
        if self.cutoff is None and self._subdomains:
            self.cutoff = self._cutoff()
        return GapEffort(*super().effort_rules())

    def for_solving(self) -> Self:
        solving = copy(self)
        solving._subdomains = []  # so that no cutoff is derived
        return solving

    def solve(self, heuristic: Heuristic, instance: Path, seed: int) -> Outcome:
        seconds = _OWN_LIMIT * self.cutoff if self.cutoff and self._tells_gap else 1e9
        answer = self.run(self.settings(heuristic), instance, seed % 10**9, seconds)
        referee = Referee(self.cache, self.tolerance)
        if objection := referee.objection(self.changes(heuristic), instance, answer):
            return Outcome(status="failed", error=objection, cause=Cause.REJECTED)
        if answer.proof:
            return Outcome({"value": answer.value, "gap": 0.0})
        return Outcome({"value": answer.value, "gap": answer.gap}, status="censored")

    def as_solver_options(self, heuristic: Heuristic) -> str:
        return self.written(self.settings(heuristic))

    def how_to_run(self, heuristic: Heuristic) -> str | None:
        if not (lines := self.as_solver_options(heuristic).splitlines()):
            return None
        export = "teacher export STUDY --to options --out " + self.usage
        return "\n".join([*export.splitlines(), *(f"# {line}" for line in lines)])

    def fixed_settings(self) -> dict[str, Any]:
        return {"version": self.version, "threads": self.threads, "options": self.fixed}

    def text_of(self, name: str, value: Any) -> str:
        """A value for `written`, where open text needs quotes and a named choice has none."""
        is_open = isinstance(value, str) and not self.options[name].choices
        return json.dumps(value) if is_open or isinstance(value, bool) else str(value)

    def _check_names(self, names: list[str]) -> None:
        check_known(names, self.options, f"an option of {type(self).__name__} {self.version}")
        for name in set(names) & set(self.our_limits):
            raise InputError(f"teacher sets {name}; give cutoff or threads in its place")
        for name, values in self._added.items():
            if re.search(self.never_tuned, name):
                raise InputError(
                    f"{name} changes what counts as an answer, so it is never tuned; "
                    f"--option {name}=VALUE sets it for every run"
                )
            if not isinstance(values, list | tuple | Gene | None):
                raise InputError(f"give the values to try for {name} as a list, not {values!r}")
            for value in values if isinstance(values, list | tuple) else ():
                self.options[name].checked(name, value)

    def _space(self, curated: Mapping[str, Any]) -> Space:
        added = {name: curated.get(name) if v is None else v for name, v in self._added.items()}
        left_out = {*self._dropped, *self.fixed}
        genes = {
            name: gene
            for name, wanted in {**curated, **added}.items()
            if name in self.options and name not in left_out
            if (gene := gene_for(name, self.options[name], wanted))
        }
        conditions = {
            name: rule
            for name, rule in self.conditions.items()
            if name in genes and rule.split()[0].strip("`") in genes
        }
        return Space(genes, conditions=conditions)

    def _cutoff(self) -> float:
        """Kept, so that `check`, `learn` and a resumed study time the defaults only once."""
        files, most = sample_of(self.subdomains()), self._seconds / _LEAST_RUNS
        kept = self.cache / f"{digest([sorted(map(stamp, files)), most])}.cutoff"
        if not kept.exists():
            probe = copy(self)
            probe.cutoff, probe._tells_gap = most / HEADROOM, False
            probe.subdomains = partial(list, [Subdomain("sample", files)])  # type: ignore[method-assign]
            write_whole(kept, str(measured_cutoff(probe, len(files), most)).encode())
        explain(cutoff := float(kept.read_text(encoding="utf-8")), most, self._tells_gap)
        return cutoff


def missing(solver: str, command: str) -> InputError:
    return InputError(f"{solver} is not installed; install it with: {command}")


def _names(given: str | Iterable[str]) -> list[str]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    return [str(name).strip() for name in (given if is_list else str(given).split(","))]
