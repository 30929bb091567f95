"""A problem that is described, not programmed: a command line, and where its results are."""

import logging
import math
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, cast

from teacher import data
from teacher.effort import CLOCKS, USUAL_CAPPING, USUAL_PENALTY, Effort
from teacher.errors import InputError, is_finite, is_list, positive, unknown
from teacher.external.features import FeatureTable, printed_features
from teacher.external.inputs import Inputs, items_of
from teacher.external.instances import find_subdomains, path_at
from teacher.external.measures import Measure, Reader, pattern
from teacher.external.problem import External, OutputError, bad_ending, find_program
from teacher.external.process import Ended, Launch
from teacher.external.settings import SettingError, setting, table, text
from teacher.external.template import Template, instance_fields
from teacher.files import file_digest
from teacher.outcome import Cause, Outcome
from teacher.problem import Problem, Subdomain, first_objective, is_set, listed, objectives_of
from teacher.space import Heuristic, Space

log = logging.getLogger("teacher")

# In place of a run's own values, where a heuristic is shown.
_SHOWN = {"instance": "INSTANCE", "seed": "SEED", "scratch": "SCRATCH", "folder": "."}


class Command(External):
    """Runs a program. Give the settings as keywords, or as attributes of a subclass.

    They are the keys of a [scenario file](../programs.md). `command` is a list of arguments, not a
    shell line, in which `{instance}`, `{seed}`, `{parameters}` and each `{parameter}` are filled
    in. `measures` maps each name to a pattern that finds its number in the output. `environment`
    adds to the caller's.
    """

    command: Sequence[str | Sequence[str]] = ()  # the program and its arguments
    switch: str | Sequence[str] = "--{name}={value}"  # how {parameters} writes each one
    environment: Mapping[str, str] = {}
    files: Mapping[str, str | Mapping[str, str]] = {}  # written into each run's scratch folder
    folder: str | PathLike[str] = "."  # where relative paths start
    instances: Any = None  # a folder or a glob, or one for each subdomain
    hold_out: Sequence[str] = ()  # subdomains only to test on
    measures: Mapping[str, str | Mapping[str, str] | Reader] = {}
    exit_codes: Sequence[int] = (0,)  # those that mean success
    unsolved: str | None = None  # a pattern of output that says no solution was found
    feature_file: str | PathLike[str] | None = None  # a CSV table with a row for each instance
    feature_command: Sequence[str] = ()  # prints the features of an {instance}

    def __init__(self, **settings: Any) -> None:
        vars(self).update(table(settings, SETTINGS))
        self._check_spelling()
        if not isinstance(getattr(self, "space", None), Space):
            raise SettingError(("space",), "give the parameters to tune, as a Space")
        self._folder = Path(self.folder).absolute()
        self._inputs = Inputs(
            self.space, self._folder, self.command, self.switch, self.environment, self.files
        )
        self._set_measures()
        self._set_limits()
        with setting("command"):
            self._program = self._find_program(self.command[0])
        self._set_features()
        if not is_set(self, "noise"):
            is_timed = self.penalty or {*self._bounded, self._first} & {*CLOCKS}
            self.noise = (
                "timed" if is_timed else "seeded" if "seed" in self._inputs.names else "none"
            )
        with setting("capping"):
            self.capping = self._checked_capping()

    def subdomains(self) -> list[Subdomain]:
        with setting("instances"):
            if (self.instances is None) == ("instance" in self._inputs.names):
                raise InputError(
                    "give both instances and an {instance} to pass them on, or neither"
                )
            if self.instances is None:
                return [Subdomain("all", ["none"])]
            found = find_subdomains(self.instances, self._folder, self.space)
        instances = (each for subdomain in found for each in listed(subdomain))
        for note in self._table.notes(instances) if self._table else ():
            log.warning("%s", note)
        with setting("hold_out"):
            if not (is_list(self.hold_out) or isinstance(self.hold_out, str | float)):
                raise InputError(f"must be a list of subdomains or a share, not {self.hold_out!r}")
            return data.hold_out(found, self.hold_out)

    def read(self, path: Path) -> list[Path]:
        if "instance" not in self._inputs.names:
            raise InputError("the command has no {instance} to pass it on")
        return [path.absolute()]

    def features(self, instance: Any) -> dict[str, float]:
        """Those of `feature_file` and `feature_command`; InputError if that command fails."""
        known = self._table.of(instance) if self._table else {}
        if not self._feature_arguments:
            return known
        values = {"instance": instance, "folder": self._folder}
        command = [self._feature_program, *(part.fill(values) for part in self._feature_arguments)]
        found = self.run(partial(Launch, command), _features_printed)
        if not isinstance(found.value, Mapping):
            raise InputError(f"feature_command failed:\n{found.error}")
        return known | cast(dict[str, float], found.value)

    def solve(
        self, heuristic: Heuristic, instance: Any, seed: int, cap: float = math.inf
    ) -> Outcome:
        return self.run(partial(self.launch, heuristic, instance, seed, cap=cap), self.outcome)

    def launch(
        self, heuristic: Heuristic, instance: Any, seed: int, scratch: Path, cap: float = math.inf
    ) -> Launch:
        """What one run starts, and under which limits. It also writes `files` into `scratch`."""
        values = {**heuristic, "instance": instance, "scratch": scratch, "folder": self._folder}
        # Many programs refuse a seed of 0 or take it to mean the time of day, and the commonest
        # old generator is stuck at 2**31 - 1.
        values |= {"seed": seed % (2**31 - 1) or 1, "cutoff": self.cutoff}
        self._inputs.write_files(values, scratch)
        arguments = [self._program, *self._inputs.arguments(values)[1:]]
        launch = Launch(arguments, scratch, self._inputs.environment(values))
        if self._first == "wall_time":
            return launch._replace(wall_limit=min(cap, self.cutoff or math.inf))
        return launch._replace(cpu_limit=self.cutoff or math.inf, cpu_cap=cap)

    def outcome(self, ended: Ended, scratch: Path) -> Outcome:
        """The measures of a run that has ended; RunError if it has failed."""
        if ended.is_cut_off:
            return self._cut_off(ended.launch)
        if self._unsolved and self._unsolved.search(ended.output):
            return Outcome(status="unsolved")
        if ended.code not in self.exit_codes:
            raise bad_ending(ended, f", and exit_codes is {list(self.exit_codes)}")
        clocks = dict(zip(CLOCKS, (ended.cpu_seconds, ended.wall_seconds), strict=True))
        found = {measure.name: measure.read(ended, scratch) for measure in self._measures}
        return Outcome(found | {name: round(clocks[name], 6) for name in self._clocks})

    def command_line(self, heuristic: Heuristic) -> str:
        values = {**heuristic, **_SHOWN, "cutoff": self.cutoff}
        launch = Launch(self._inputs.arguments(values), Path(), self._inputs.environment(values))
        in_files = (f"# {line}" for line in self._inputs.settings_in_files(values))
        return "\n".join([str(self.with_threads(launch)), *in_files])

    def effort_rules(self) -> Effort:
        """With no penalty, the cutoff only guards an objective that is not a time."""
        if not (self.cutoff and self.penalty):
            return Effort(is_clock=self._first in CLOCKS)
        return Effort(float(self.cutoff), self.penalty, self.capping, is_clock=True)

    def fixed_settings(self) -> dict[str, Any]:
        # A study notices any other change by repeating some runs, which times do not allow.
        watched = (
            [Path(self._program), *self._inputs.fixed_files()] if self.noise == "timed" else []
        )
        return self._inputs.plain() | {
            "program": list(map(file_digest, watched)),
            "measures": {measure.name: dict(measure.plain) for measure in self._measures},
            "exit_codes": sorted(self.exit_codes),
            "unsolved": self.unsolved,
            "cutoff": float(self.cutoff or 0),
            "penalty": float(self.penalty or 0),
        }

    @property
    def _bounded(self) -> set[str]:
        """The other measures that a run must give."""
        return {*self.at_most, *self.at_least, *objectives_of(self)[1:]}

    @property
    def _first(self) -> str | None:
        return first_objective(self)

    def _cut_off(self, launch: Launch) -> Outcome:
        limit = min(launch.most_cpu, launch.wall_limit)
        # A run that was stopped has no other measure to hold against a bound.
        if self.penalty and not self._bounded:
            return Outcome({str(self._first): limit}, status="censored")
        error = f"timeout: the cutoff of {limit:g} s was reached"
        return Outcome(status="unsolved", error=error, cause=Cause.TIMEOUT)

    def _set_measures(self) -> None:
        self._measures = []
        with setting("measures"):
            for name, given in table(self.measures).items():
                with setting(name):
                    self._measures.append(Measure(name, given))
        if self.objective is None and len(self.measures) < 2:
            self.objective = next(iter(self.measures), "cpu_time")
        known, used = [*self.measures, *CLOCKS], {"objective": objectives_of(self) or [None]}
        for key in ("at_most", "at_least"):
            with setting(key):
                used[key] = list(table(getattr(self, key)))
        for key, names in used.items():
            if strange := [name for name in names if name not in known]:
                raise SettingError((key,), str(unknown("measure", strange[0], known)))
        self._clocks = [clock for clock in CLOCKS if any(clock in names for names in used.values())]
        with setting("unsolved"):
            self._unsolved = None if self.unsolved is None else pattern(self.unsolved)
        if not (is_list(self.exit_codes) and self.exit_codes) or not all(
            isinstance(code, int) for code in self.exit_codes
        ):
            raise SettingError(("exit_codes",), "must be a list of numbers, such as [10, 20]")

    def _set_features(self) -> None:
        self._table, self._feature_arguments = None, list[Template]()
        if self.feature_file is not None:
            with setting("feature_file"):
                self._table = FeatureTable(path_at(self.feature_file, self._folder))
        if self.feature_command:
            with setting("feature_command"):
                program, *rest = items_of(self.feature_command)
                self._feature_program = self._find_program(program)
                self._feature_arguments = [Template(text(part), instance_fields()) for part in rest]
                if not any("instance" in part.names for part in self._feature_arguments):
                    raise InputError("it needs an {instance}")

    def _set_limits(self) -> None:
        with setting("cutoff"):
            if self.cutoff is not None or self.penalty or "cutoff" in self._inputs.names:
                positive("the cutoff, in seconds,", self.cutoff)
        if self.cutoff and self.penalty is None and self._first in CLOCKS:
            self.penalty = USUAL_PENALTY
        if self.penalty is not None and not (is_finite(self.penalty) and self.penalty >= 1):
            raise SettingError(("penalty",), f"must be 1 or more, not {self.penalty!r}")
        if self.penalty and self.maximize:
            raise SettingError(("maximize",), "a run time with a penalty cannot be maximized")

    def _checked_capping(self) -> float:
        is_timed = self._first in CLOCKS and self.noise == "timed"
        is_possible = bool(is_timed and self.cutoff and not self._bounded)
        given = self.capping if is_set(self, "capping") else is_possible
        factor = USUAL_CAPPING * given if isinstance(given, bool) else given
        if not is_finite(factor) or (factor and factor <= 1):
            raise InputError(f"must be a number above 1, true or false, not {given!r}")
        if factor and not is_possible:
            raise InputError(
                'it needs a cutoff, the objective "cpu_time" or "wall_time", noise "timed", '
                "and no at_most or at_least"
            )
        return factor

    def _find_program(self, name: Any) -> str:
        name = str(name).replace("{folder}", ".") if isinstance(name, str | PathLike) else "{"
        if "{" in name or not name:
            raise InputError("it must start with a program, whose only placeholder can be {folder}")
        return find_program(name, self._folder)

    def _check_spelling(self) -> None:
        """A misspelt attribute of a subclass would do nothing."""
        for name, value in vars(type(self)).items():
            is_new = not (hasattr(Command, name) or callable(value) or name.startswith("_"))
            if is_new and name != "space" and get_close_matches(name, SETTINGS, cutoff=0.85):
                raise unknown("setting", name, SETTINGS)


def _features_printed(ended: Ended, scratch: Path) -> Outcome:
    if ended.code:
        raise bad_ending(ended)
    try:
        return Outcome(printed_features(ended.output))
    except InputError as error:
        raise OutputError(str(error)) from None


_INHERITED = (name for name in Problem.__annotations__ if name != "writes")  # it needs a method
SETTINGS = (*Command.__annotations__, *_INHERITED)
