"""An irace folder as a problem."""

import math
from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import joblib

from teacher.effort import USUAL_CAPPING, Effort
from teacher.errors import InputError, brief, errors_at
from teacher.external import words
from teacher.external.irace.configurations import start_of
from teacher.external.irace.instances import subdomains_of
from teacher.external.irace.options import Options
from teacher.external.irace.parameters import (
    USUAL_DIGITS,
    ParameterFile,
    checked_digits,
    read_parameters,
)
from teacher.external.irace.r_syntax import statements_of
from teacher.external.irace.runner import Runner, RunnerEffort, number_for
from teacher.external.listed import Instance
from teacher.external.problem import External
from teacher.outcome import Outcome
from teacher.problem import Subdomain
from teacher.space import Heuristic


class Irace(External):
    """Tunes what an irace scenario describes, through its target runner."""

    objective = "cost"

    def __init__(self, options: Options) -> None:
        options.refuse_unsupported()
        self.title = f"{options.folder.name}/{options.file.name}"
        self._parameters = parameters = _parameters(options)
        given = options.path("configurationsFile") if "configurationsFile" in options else None
        self.space, self.heuristics, about_baseline = start_of(parameters, given)
        self.start_from = list(self.heuristics)
        self._subdomains, about_instances = subdomains_of(options)
        self._runner = Runner(options)
        with errors_at(parameters.path):
            words.split(self.command_line(self.space.default))
        # irace never asks that a run repeat exactly, and many runners stop by the clock.
        self.noise = "none" if options.flag("deterministic") else "timed"
        self.capping = USUAL_CAPPING if self._runner.is_capping and self.noise == "timed" else 0
        if self._runner.is_capping:
            self.cutoff, self.penalty = self._runner.bound, self._runner.penalty
        if threads := options.threads():
            self.threads = threads
        # Where irace makes one run at a time, a runner may well write to one fixed file.
        self.parallel_runs = min(options.whole("parallel") or 1, joblib.cpu_count())
        self.budget, self.budget_effort = _budget(options)
        self.notes = [*about_baseline, *about_instances, *self._notes(options), *options.ignored()]

    def subdomains(self) -> list[Subdomain]:
        return self._subdomains

    def read(self, path: Path) -> list[Instance]:
        return [Instance(number_for(path.name), (str(path.absolute()),))]

    def command_line(self, heuristic: Heuristic) -> str:
        return self._parameters.switches(heuristic)

    def effort_rules(self) -> Effort:
        if not self.cutoff:
            return Effort(measure="time")
        return RunnerEffort(self.cutoff, self._runner.penalty, self.capping, True, "time")

    def fixed_settings(self) -> dict[str, Any]:
        switches = [(name, each.switch) for name, each in self._parameters.declarations.items()]
        return self._runner.plain() | {"switches": switches}

    def solve(
        self, heuristic: Heuristic, instance: Any, seed: int, cap: float = math.inf
    ) -> Outcome:
        bound = self._runner.bound_for(cap)
        launch = self._runner.launch(self.command_line(heuristic), instance, seed, bound)
        read = partial(self._runner.outcome, bound)
        for _ in range(1 + self._runner.retries):
            if (outcome := self.run(lambda scratch: launch, read)).status != "failed":
                break
        return outcome

    def _notes(self, options: Options) -> Iterator[str]:
        if options.whole("parallel") < 2:
            yield "As in irace, runs go one at a time, unless you set parallel or give --jobs."
        if self._runner.is_capping:
            yield "Capping is on, so the cost is taken for the run time; if not, set capping = 0."
        if names := [
            name
            for name, each in self._parameters.declarations.items()
            if any(words.shell_sign(each.switch + choice) for choice in each.choices or [""])
        ]:
            yield f"No shell is run, so $ ; & < > and ` are passed as they are in {brief(names)}."


def read_scenario(path: str | PathLike[str]) -> Irace:
    """The problem in an irace scenario file. Its `notes` say what was assumed or ignored."""
    return Irace(Options(Path(path)))


def _parameters(options: Options) -> ParameterFile:
    digits = options.whole("digits", USUAL_DIGITS)
    with errors_at(options.place("digits")):
        checked_digits(digits)
    parameters = read_parameters(options.path("parameterFile", "parameters.txt"), digits)
    parameters.forbidden += options.forbidden
    if "forbiddenFile" in options:
        parameters.forbidden += statements_of(options.path("forbiddenFile"))
    return parameters


def _budget(options: Options) -> tuple[int | None, int | None]:
    """The runs, or else the seconds of all runs together."""
    runs = max(options.whole("maxExperiments"), options.whole("minExperiments"))
    seconds = options.whole("maxTime")
    if runs and seconds:
        raise InputError(f"{options.place('maxTime')} cannot go with a number of experiments")
    return runs or None, seconds or None
