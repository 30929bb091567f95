"""A SMAC scenario as a problem."""

import math
import re
import shlex
from os import PathLike
from pathlib import Path
from typing import Any

from teacher.effort import Effort
from teacher.errors import InputError, brief
from teacher.external.features import FeatureTable
from teacher.external.listed import Instance, divided
from teacher.external.problem import External
from teacher.external.smac.instances import read_instances
from teacher.external.smac.options import Options
from teacher.external.smac.wrapper import Wrapper
from teacher.external.spaces import read_space
from teacher.outcome import Outcome
from teacher.problem import Subdomain
from teacher.space import Heuristic


class Smac(External):
    """Tunes what a scenario of SMAC, ParamILS or AClib describes, through its wrapper."""

    parallel_runs = 1  # as in SMAC, so a wrapper may well write to one fixed file

    def __init__(self, options: Options, protocol: str | None) -> None:
        self.title = f"{options.file.absolute().parent.name}/{options.file.name}"
        self.space = read_space(options.path("paramfile"))
        self.objective = options.get("run_obj", "runtime").lower()
        if self.objective not in ("runtime", "quality"):
            raise InputError(f"{options.place('run_obj')}: must be runtime or quality")
        self._wrapper = Wrapper(options, self.objective, protocol)
        self._is_deterministic = options.get("deterministic", "0").lower() in ("1", "true")
        self.noise = "none" if self._is_deterministic and self.objective == "quality" else "timed"
        if self.objective == "runtime":
            if not self._wrapper.cutoff:
                raise InputError(f"{options.file}: tuning for runtime needs a cutoff_time")
            self.cutoff, self.penalty = self._wrapper.cutoff, _penalty(options)
        training = read_instances(options) or [Instance("", ("0",))]
        test = read_instances(options, "test_")
        self._subdomains, notes = divided(training, test, options.path("execdir"), options.root)
        self._table = None
        if "feature_file" in options:
            self._table = FeatureTable(options.path("feature_file"))
            notes += self._table.notes(each.words[0] for each in (*training, *test))
        self.notes = [*notes, "As in SMAC, runs go one at a time, unless you give --jobs."]
        self._set_budget(options)
        if self._wrapper.protocol == "aclib" and not protocol:
            self.notes.append("The wrapper is called as in AClib 2; see --option protocol=smac.")
        if options.ignored:
            self.notes.append(f"Ignored in {options.file}: {brief(options.ignored)}.")

    def subdomains(self) -> list[Subdomain]:
        return self._subdomains

    def read(self, path: Path) -> list[Instance]:
        return [Instance("", (str(path.absolute()),))]

    def features(self, instance: Instance) -> dict[str, float]:
        return self._table.of(instance.words[0]) if self._table else {}

    def command_line(self, heuristic: Heuristic) -> str:
        return shlex.join(_switches(heuristic))

    def effort_rules(self) -> Effort:
        rules = super().effort_rules()
        return rules._replace(is_clock=True) if self.cutoff else Effort(measure="runtime")

    def fixed_settings(self) -> dict[str, Any]:
        return self._wrapper.plain()

    def solve(
        self, heuristic: Heuristic, instance: Any, seed: int, cap: float = math.inf
    ) -> Outcome:
        seed = 0 if self._is_deterministic else seed
        launch = self._wrapper.launch(_switches(heuristic), instance, seed, cap)
        return self.run(lambda scratch: launch, self._wrapper.outcome)

    def _set_budget(self, options: Options) -> None:
        runs, least = options.limit("runcount_limit"), 14 + 9 * len(self._subdomains)
        if runs and runs < least:
            self.notes = [*self.notes, f"The run limit is {least}, as {runs} give no verdict."]
        self.budget = max(int(runs), least) if runs else None
        self.budget_seconds = options.limit("wallclock_limit")
        self.budget_effort = options.limit("tuner_timeout")


def read_scenario(path: str | PathLike[str], protocol: str | None = None) -> Smac:
    """The problem in a scenario file. `protocol` is "smac" or "aclib"; by default the wrapper's."""
    return Smac(Options(Path(path)), protocol)


def _switches(heuristic: Heuristic) -> list[str]:
    return [word for name, value in heuristic.items() for word in (f"-{name}", str(value))]


def _penalty(options: Options) -> int:
    written = options.get("overall_obj", "par10")
    if not (found := re.fullmatch(r"(?:mean|par)([1-9]\d{0,8})?", written, re.IGNORECASE)):
        raise InputError(f"{options.place('overall_obj')}: {written} is not mean, mean10 or par10")
    return int(found[1] or 1)
