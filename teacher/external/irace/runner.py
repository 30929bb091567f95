"""irace's protocol: what a target runner is told, and what its answer means."""

import math
import re
import shlex
import zlib
from pathlib import Path
from typing import Any

from teacher.effort import Effort
from teacher.errors import InputError, errors_at
from teacher.external import words
from teacher.external.irace.options import Options
from teacher.external.irace.parameters import MOST_DIGITS
from teacher.external.irace.r_values import without_exponent
from teacher.external.listed import Instance
from teacher.external.problem import OutputError, RunError, bad_ending
from teacher.external.process import Ended, Launch
from teacher.external.words import number_in
from teacher.files import file_digest
from teacher.outcome import Cause, Outcome, Result

_USUAL_LINE = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
_PLACEHOLDER = re.compile(r"""(?P<quote>["'])\{instance\}(?P=quote)|\{(?P<name>\w+)\}""")
_LARGEST = 2**31 - 1


class RunnerEffort(Effort):
    """irace's accounts: a runner's own time counts, and so does its own penalty at boundPar 1."""

    def settled(self, result: Result, cap: float) -> Result:
        settled = super().settled(result, cap)
        if result.status != "censored":
            return settled
        if settled.cause == Cause.CAPPED:  # its bound was the cap rounded up
            return settled._replace(effort=max(cap, (result.measures or {}).get("time") or 0))
        return settled._replace(value=result.value) if self.penalty == 1 else settled


class Runner:
    def __init__(self, options: Options) -> None:
        self.folder = options.path("execDir", ".")
        if not self.folder.is_dir():
            raise InputError(f"{options.place('execDir')}: create the folder {self.folder}")
        self.retries = options.whole("targetRunnerRetries")
        self.timeout = options.number("targetRunnerTimeout", is_whole=False) or math.inf
        self.bound = options.number("boundMax", is_whole=False)
        self.is_capping = options.flag("capping", bool(self.bound and options.whole("maxTime")))
        self.penalty = options.number("boundPar", 1, is_whole=False)
        self._bound_digits = min(options.whole("boundDigits"), MOST_DIGITS)
        if self.is_capping and not (self.bound and self.penalty >= 1):
            raise InputError(f"{options.place('capping')} needs boundMax, and boundPar from 1 up")
        with errors_at(options.place("targetCmdline")):
            self._line = words.expanded(options.text("targetCmdline", _USUAL_LINE))
            words.split(self._line)
            for name in ("seed", "instance", "targetRunnerArgs", *["bound"] * self.is_capping):
                if f"{{{name}}}" not in self._line:
                    raise InputError(f"it must hold {{{name}}}")
        if "targetRunnerLauncher" in options:
            self._use_launcher(options)
        else:
            self._script = options.program("targetRunner", "./target-runner")
            self._program = _as_a_shell_starts(self._script)

    def plain(self) -> dict[str, Any]:
        return {
            "targetRunner": file_digest(self._script),
            "targetCmdline": self._line,
            "boundMax": float(self.bound),
            "boundPar": float(self.penalty * self.is_capping),
        }

    def bound_for(self, cap: float) -> float:
        """Rounded up to boundDigits, as a runner may take only whole seconds."""
        scale = 10**self._bound_digits
        return min(math.ceil(min(cap, self.bound) * scale) / scale, self.bound)

    def launch(self, switches: str, instance: Instance, seed: int, bound: float) -> Launch:
        values = {
            # Unlike irace, we may run two seeds of one configuration and instance at once, and
            # many runners name their temporary files after the two ids alone.
            "configurationID": number_for(f"{switches} {seed}"),
            "instanceID": instance.id,
            "seed": str(seed or _LARGEST),  # irace's seeds start at 1
            "instance": shlex.join(instance.words),
            "bound": without_exponent(bound) if bound else "",
            "targetRunner": shlex.quote(self._script),
            "targetRunnerArgs": switches,
        }

        def filled(found: re.Match[str]) -> str:
            if found["quote"]:
                return shlex.quote(" ".join(instance.words))
            return values.get(found["name"], found[0])

        arguments = words.split(_PLACEHOLDER.sub(filled, self._line))
        return Launch([*self._program, *arguments], self.folder, wall_limit=self.timeout)

    def outcome(self, bound: float, ended: Ended, scratch: Path) -> Outcome:
        if ended.is_cut_off:
            limit = f"targetRunnerTimeout of {self.timeout:g} s"
            raise RunError(f"the runner passed its {limit}", Cause.TIMEOUT)
        if ended.code:
            raise bad_ending(ended)
        printed = ended.output.strip() or ended.errors  # irace reads both, and `time` uses this one
        numbers: list[Any] = [number_in(word) for word in printed.split(maxsplit=2)]
        if len(numbers) not in (1, 2) or None in numbers:
            raise OutputError(
                "the runner must print a cost, or a cost and a time, and nothing else"
            )
        measures = dict(zip(("cost", "time"), numbers, strict=False))
        if math.isinf(measures["cost"]):
            return Outcome(measures, status="unsolved", cause=Cause.REJECTED)
        is_cut_off = self.is_capping and measures["cost"] >= bound
        return Outcome(measures, status="censored" if is_cut_off else "finished")

    def _use_launcher(self, options: Options) -> None:
        self._program = [options.program("targetRunnerLauncher")]
        self._script = str(script := options.path("targetRunner", "./target-runner"))
        if not script.is_file():
            raise InputError(f"{options.place('targetRunner')}: {script} does not exist")
        if "targetRunnerLauncherArgs" in options:  # in irace 3, its "Args" are the whole usual line
            with errors_at(options.place("targetRunnerLauncherArgs")):
                around = words.expanded(options.text("targetRunnerLauncherArgs"))
            self._line = around.replace("{targetRunnerArgs}", self._line)
        if "{targetRunner}" not in self._line:
            self._line = "{targetRunner} " + self._line


def _as_a_shell_starts(program: str) -> list[str]:
    """irace goes through a shell, which takes a text file with no `#!` line for its own script."""
    with Path(program).open("rb") as file:
        start = file.read(80)
    return [program] if start.startswith(b"#!") or b"\0" in start else ["/bin/sh", program]


def number_for(text: str) -> str:
    """An id that is the same in every process."""
    return str(zlib.crc32(text.encode(errors="backslashreplace")) % _LARGEST + 1)
