"""The wrapper's protocol: what it is told, and what its line of results means."""

import json
import math
import re
from pathlib import Path
from typing import Any

from teacher.errors import errors_at, unknown
from teacher.external import words
from teacher.external.listed import Instance
from teacher.external.problem import OutputError, RunError, bad_ending, find_program
from teacher.external.process import Ended, Launch
from teacher.external.smac.options import Options
from teacher.external.words import number_in
from teacher.files import file_digest, is_file
from teacher.outcome import Cause, Outcome

_RESULT = re.compile(r"^\s*(?:Final )?Result (?:for \w+|of (?:this )?algorithm run):(.*)", re.M)
_SOLVED = ("SAT", "SATISFIABLE", "UNSAT", "UNSATISFIABLE", "SUCCESS")
_PROTOCOLS = ("smac", "aclib")
_LARGEST = 2**31 - 1
_PATIENCE = 10  # cutoffs, as in SMAC, and as many seconds for the wrapper to start


class Wrapper:
    def __init__(self, options: Options, objective: str, protocol: str | None) -> None:
        self._objective, self._folder = objective, options.path("execdir")
        self.cutoff = options.limit("cutoff_time")
        self._length = int(options.limit("cutoff_length") or _LARGEST)
        with errors_at(options.place("algo")):
            name, *rest = words.split(words.expanded(options["algo"]))
            if not rest and not (self._folder / name).exists():
                name, *rest = words.split(name) or [name]  # the whole command was in quotes
            self._command = [find_program(name, self._folder), *rest]
        self._scripts = list(filter(is_file, (self._folder / word for word in (name, *rest))))
        self.protocol = protocol or _PROTOCOLS[any(map(_takes_aclibs_switches, self._scripts))]
        if self.protocol not in _PROTOCOLS:
            raise unknown("protocol", protocol, _PROTOCOLS)

    def plain(self) -> dict[str, Any]:
        limits = {"cutoff_time": self.cutoff, "cutoff_length": self._length}
        return limits | {"algo": [*self._command[1:], *map(file_digest, self._scripts[:1])]}

    def launch(self, switches: list[str], instance: Instance, seed: int, cap: float) -> Launch:
        name, *specifics = instance.words
        cutoff = str(round(float(min(cap, self.cutoff or _LARGEST)), 6))
        if self.protocol == "aclib":
            run = ["--instance", name, "--cutoff", cutoff, "--seed", str(seed), "--config"]
        else:
            run = [name, " ".join(specifics) or "0", cutoff, str(self._length), str(seed)]
        limit = _PATIENCE * ((self.cutoff or math.inf) + 1)
        return Launch([*self._command, *run, *switches], self._folder, wall_limit=limit)

    def outcome(self, ended: Ended, scratch: Path) -> Outcome:
        if ended.is_cut_off:
            raise RunError("the wrapper ran on long after its cutoff", Cause.TIMEOUT)
        if not (lines := _RESULT.findall(ended.output)):
            raise bad_ending(ended) if ended.code else OutputError("no line `Result for SMAC: ...`")
        status, measures = _fields(lines[-1].strip())
        value = measures[self._objective]
        if status not in (*_SOLVED, "TIMEOUT"):
            raise RunError(f"status {status}", Cause.MEMORY if status == "MEMOUT" else Cause.ERROR)
        if status == "TIMEOUT":
            has_value = self._objective == "runtime" or value is not None
            return Outcome(measures, status="censored" if has_value else "unsolved")
        if value is None or (self._objective == "runtime" and value < 0):
            raise OutputError(f"the wrapper's result has no usable {self._objective}")
        return Outcome(measures)


def _fields(result: str) -> tuple[str, dict[str, float | None]]:
    try:
        if result.startswith("{"):
            found = json.loads(result)
            status, runtime, quality = found["status"], found.get("runtime"), found.get("cost")
        else:
            status, runtime, _, quality, _, *_ = result.split(",")
    except (ValueError, KeyError):
        raise OutputError("expected `STATUS, runtime, runlength, quality, seed`, or JSON") from None
    measures = {"runtime": number_in(str(runtime)), "quality": number_in(str(quality))}
    return str(status).strip().upper(), measures


def _takes_aclibs_switches(script: Path) -> bool:
    """No scenario says which protocol its wrapper speaks."""
    with script.open("rb") as file:
        start = file.read(2**16)
    return b"--instance" in start and b"--config" in start and b"\0" not in start
