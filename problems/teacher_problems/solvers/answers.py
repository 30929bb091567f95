"""What a run found, and holding that against what the solver's defaults find."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

OPTIMAL, INFEASIBLE, UNBOUNDED = "optimal", "infeasible", "infeasible or unbounded"


class Answer(NamedTuple):
    proof: str | None  # None if the run met its time limit
    value: float | None = None  # of the best solution; 0 if there is no objective
    bound: float | None = None  # that no solution can beat

    @property
    def gap(self) -> float:
        """From 0 to 1, which also stands for no solution."""
        if self.value is None or self.bound is None:
            return 1.0
        return min(1.0, abs(self.value - self.bound) / max(abs(self.value), abs(self.bound), 1e-9))

    def contradicts(self, other: "Answer", tolerance: float) -> bool:
        for one, rest in ((self, other), (other, self)):
            if one.proof == INFEASIBLE and rest.value is not None:
                return True
            if one.proof == UNBOUNDED and rest.proof == OPTIMAL:
                return True
            low, high = min(one._ends, default=None), max(rest._ends, default=None)
            if low is not None and high is not None and low - high > tolerance * max(1, abs(low)):
                return True
        return False

    def __str__(self) -> str:
        if self.value is None:
            return str(self.proof)
        return f"{'the optimum' if self.proof else 'a solution of'} {self.value:.10g}"

    @property
    def _ends(self) -> tuple[float, ...]:
        """The optimum lies between them."""
        return () if self.value is None or self.bound is None else (self.value, self.bound)


class Referee:
    """Keeps answers in a folder that all workers share, so that no run is made only to check one.

    An answer for an instance that the defaults have yet to solve is checked once they have. A
    setting that fails then is found wrong in its next run.
    """

    def __init__(self, folder: Path, tolerance: float) -> None:
        self._folder, self._tolerance = folder, tolerance

    def objection(self, changes: Mapping[str, Any], file: Path, answer: Answer) -> str | None:
        """Why the setting must never be used. With no `changes`, it is the defaults'."""
        self._folder.mkdir(parents=True, exist_ok=True)
        key, setting = digest(stamp(file)), digest(sorted(changes.items()))
        defaults, waiting = self._folder / f"{key}.defaults", self._folder / f"{key}.others"
        if not changes:
            if not any(known.proof for _, known in _answers(defaults)):
                _add(defaults, setting, answer)
                for other, theirs in _answers(waiting):
                    self._judge(other, file, theirs, answer)
            return None
        if not any(known.proof for _, known in _answers(defaults)):
            _add(waiting, setting, answer)
        for _, known in _answers(defaults):  # read again, since the defaults may have just ended
            self._judge(setting, file, answer, known)
        verdict = self._folder / f"{setting}.wrong"
        return verdict.read_text(encoding="utf-8") if verdict.exists() else None

    def _judge(self, setting: str, file: Path, answer: Answer, known: Answer) -> None:
        if answer.contradicts(known, self._tolerance):
            words = f"wrong answer on {file.name}: {answer}, where the defaults find {known}"
            write_whole(self._folder / f"{setting}.wrong", words.encode(errors="replace"))


def stamp(file: Path) -> tuple[str, int, int]:
    """Changes whenever the file does, and takes no time to find."""
    status = file.stat()
    return str(file), status.st_size, status.st_mtime_ns


def digest(facts: Any) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:20]


def write_whole(file: Path, content: bytes) -> None:
    """So that neither a kill nor another process finds it half written."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(file)


def _add(file: Path, setting: str, answer: Answer) -> None:
    with file.open("a", encoding="utf-8") as opened:
        opened.write(json.dumps([setting, *answer]) + "\n")


def _answers(file: Path) -> list[tuple[str, Answer]]:
    *lines, _ = (file.read_text(encoding="utf-8") if file.exists() else "").split("\n")
    return [(setting, Answer(*rest)) for setting, *rest in map(json.loads, lines)]
