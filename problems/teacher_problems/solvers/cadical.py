"""CaDiCaL, as a program."""

import hashlib
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teacher import InputError
from teacher_problems.solvers import features
from teacher_problems.solvers.answers import INFEASIBLE, OPTIMAL, Answer
from teacher_problems.solvers.files import unpacked
from teacher_problems.solvers.options import Option, Span, flag
from teacher_problems.solvers.solver import Solver, missing

_HELP = re.compile(r"^ +--(\w+)=(?:bool|(\S+)\.\.(\S+)) .*\[(\S+)\]$", re.MULTILINE)
_ANSWERS = {10: Answer(OPTIMAL, 0, 0), 20: Answer(INFEASIBLE)}


class Cadical(Solver):
    """CaDiCaL's options, for time on your CNF files."""

    suffixes = (".cnf", ".dimacs")
    curated = {
        "stabilize": None,
        "stabilizeonly": None,
        "target": (0, 1, 2),
        "phase": None,
        "forcephase": None,
        "rephase": None,
        "walk": None,
        "walkreleff": Span(5, 5000),
        "restartint": Span(1, 1000),
        "score": None,
        "scorefactor": Span(800, 999),
        "bumpreason": None,
        "chrono": (0, 1),
        "shrink": (0, 1, 3),
        "reduceint": Span(30, 3000),
        "reducetarget": Span(25, 95),
        "reducetier2glue": Span(2, 12),
        "eagersubsume": None,
        "inprocessing": None,
        "elim": None,
        "probe": None,
        "vivify": None,
    }
    conditions = {
        "stabilizeonly": "stabilize",
        "walk": "rephase",
        "walkreleff": "walk",
        "scorefactor": "score",
        **dict.fromkeys(("elim", "probe", "vivify"), "inprocessing"),
    }
    _tells_gap = False
    never_tuned = "^seed$"
    usage = """cadical.txt
cadical $(cat cadical.txt) FORMULA"""

    def installed(self) -> tuple[str, dict[str, Option]]:
        if not (program := shutil.which("cadical")):
            raise missing("CaDiCaL", "apt install cadical")
        self._program, options = str(Path(program).absolute()), {}
        listed = subprocess.run([program, "--help"], capture_output=True, text=True, check=True)
        for name, low, high, default in _HELP.findall(listed.stdout):
            is_number = bool(low)
            number = is_number and Option(int(float(default)), float(low), float(high))
            options[name] = number or flag(default == "true")
        # Builds that differ can print the same version.
        return f"build {hashlib.sha256(Path(program).read_bytes()).hexdigest()[:8]}", options

    def converter(self, file: Path) -> None:
        """A run unpacks its formula, since collections of them are too large to keep unpacked."""

    def features(self, instance: Path) -> dict[str, float]:
        return features.of_cnf(_formula(instance))

    def try_reading(self, file: Path) -> None:
        if (ended := self._started(["--plain", "-d", "0"], file)).returncode not in (0, *_ANSWERS):
            raise InputError(f"CaDiCaL cannot read it: {_complaint(ended)}")

    def run(self, settings: Mapping[str, Any], file: Path, seed: int, seconds: float) -> Answer:
        """It has no gap to tell, so it runs until it is killed."""
        ended = self._started(self.written({"seed": seed, **settings}).split(), file)
        if ended.returncode not in _ANSWERS:
            raise RuntimeError(f"CaDiCaL failed on {file.name}: {_complaint(ended)}")
        return _ANSWERS[ended.returncode]

    def written(self, settings: Mapping[str, Any]) -> str:
        return "".join(f"--{name}={str(value).lower()}\n" for name, value in settings.items())

    def _started(self, options: list[str], file: Path) -> subprocess.CompletedProcess[bytes]:
        command = [self._program, "-q", "-n", *options]
        return subprocess.run(command, input=_formula(file), capture_output=True)


def _complaint(ended: subprocess.CompletedProcess[bytes]) -> str:
    said = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return said or f"exit code {ended.returncode}"


def _formula(file: Path) -> bytes:
    return unpacked(file).partition(b"\n%")[0]  # SATLIB's files go on after the end
