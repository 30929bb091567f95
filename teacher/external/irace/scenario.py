"""An irace folder as a problem."""

from os import PathLike
from pathlib import Path
from typing import Any

from teacher.errors import InputError, brief
from teacher.external.irace import words
from teacher.external.irace.configurations import start_of
from teacher.external.irace.instances import Instance, subdomains_of
from teacher.external.irace.options import Options
from teacher.external.irace.parameters import (
    USUAL_DIGITS,
    ParameterFile,
    checked_digits,
    read_parameters,
)
from teacher.external.irace.places import at, lines_of
from teacher.external.irace.r_syntax import parse
from teacher.external.irace.runner import Runner, number_for
from teacher.external.problem import External
from teacher.external.process import Ended, Launch
from teacher.outcome import Outcome
from teacher.problem import Subdomain
from teacher.space import Heuristic


class Irace(External):
    """Tunes what an irace scenario describes, through its target runner."""

    objective = "cost"

    def __init__(self, options: Options) -> None:
        options.refuse_unsupported()
        self._parameters = parameters = _parameters(options)
        given = options.path("configurationsFile") if "configurationsFile" in options else None
        self.space, self.heuristics, about_baseline = start_of(parameters, given)
        self._subdomains, about_instances = subdomains_of(options)
        self._runner = Runner(options)
        with at(parameters.path):
            words.split(self.command_line(self.space.default))
        # irace never asks that a run repeat exactly, and many runners stop by the clock.
        self.noise = "none" if options.flag("deterministic") else "timed"
        self.budget, about_budget = _budget(options, self._runner.bound)
        self.notes = [*about_baseline, *about_instances, *about_budget, *options.ignored()]
        self.notes += _shell_notes(parameters)

    def subdomains(self) -> list[Subdomain]:
        return self._subdomains

    def read(self, path: Path) -> list[Instance]:
        return [Instance(number_for(path.name), (str(path.absolute()),))]

    def command_line(self, heuristic: Heuristic) -> str:
        return self._parameters.switches(heuristic)

    def launch(self, heuristic: Heuristic, instance: Any, seed: int, scratch: Path) -> Launch:
        return self._runner.launch(self.command_line(heuristic), instance, seed)

    def outcome(self, ended: Ended, scratch: Path) -> Outcome:
        return self._runner.outcome(ended)

    def solve(self, heuristic: Heuristic, instance: Any, seed: int) -> Outcome:
        for _ in range(1 + self._runner.retries):
            if (outcome := super().solve(heuristic, instance, seed)).status != "failed":
                break
        return outcome


def read_scenario(path: str | PathLike[str]) -> Irace:
    """The problem in an irace scenario file. Its `notes` say what was assumed or ignored."""
    return Irace(Options(Path(path)))


def _parameters(options: Options) -> ParameterFile:
    digits = options.whole("digits", USUAL_DIGITS)
    with at(options.place("digits")):
        checked_digits(digits)
    parameters = read_parameters(options.path("parameterFile", "parameters.txt"), digits)
    parameters.forbidden += options.forbidden
    if "forbiddenFile" in options:
        for place, line in lines_of(options.path("forbiddenFile")):
            with at(place):
                parameters.forbidden.append((place, parse(line)))
    return parameters


def _budget(options: Options, bound: float) -> tuple[int | None, list[str]]:
    runs = max(options.whole("maxExperiments"), options.whole("minExperiments"))
    if not (seconds := options.whole("maxTime")):
        return runs or None, []
    if runs:
        raise InputError(f"{options.place('maxTime')} cannot go with a number of experiments")
    advice = f"--seconds {seconds} --jobs 1 spends the same time"
    if not bound:
        return None, [f"Ignored: maxTime ({advice})."]
    runs = max(1, int(seconds // bound))
    return runs, [f"maxTime becomes {runs:,} runs, as if each took boundMax; {advice}."]


def _shell_notes(parameters: ParameterFile) -> list[str]:
    names = [
        name
        for name, each in parameters.declarations.items()
        if any(words.shell_sign(each.switch + choice) for choice in each.choices or [""])
    ]
    return [
        f"No shell is run, so $ ; & < > and ` are passed as they are in {brief(names)}."
    ] * bool(names)
