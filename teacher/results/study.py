"""A study as its user holds it."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from teacher.errors import InputError, brief, unknown
from teacher.files import STUDY_FILE
from teacher.problem import Problem, known_heuristics
from teacher.results.display.text import describe
from teacher.results.findings import Findings
from teacher.results.front import FrontPick, pick_within
from teacher.results.repicking import Choice, generalize
from teacher.storage.database import Database
from teacher.storage.writer import save_copy


class Study(Findings):
    """What `learn` and `load` return. It needs none of the problem's code.

    While a first round is unfinished, `pick` is the leader so far and `verdict` is None. While a
    further round is, they are the last finished round's.
    """

    def generalize(
        self,
        weights: Mapping[str, float] | None = None,
        *,
        rule: str | None = None,
        delta: float | None = None,
    ) -> Choice:
        """Pick from the pool again, without a new run. The study itself does not change.

        `rule="mean"` is Eq. 3, with `weights` in place of those subdomains' own. `rule="delta"`,
        or a `delta`, is Eq. 4.
        """
        return generalize(self, weights, rule, delta)

    def within(
        self,
        at_most: Mapping[str, float] | None = None,
        at_least: Mapping[str, float] | None = None,
    ) -> FrontPick:
        """Pick from the front by bounds on objectives, as ratios to the baseline, with no new run.

        It is the best in the first objective that has no bound, of those that are shown to keep the
        bounds in every subdomain, or else seem to. InputError if none does.
        """
        return pick_within(self, {"at_most": at_most, "at_least": at_least})

    def save(self, path: str | PathLike[str]) -> None:
        """Copy the study to a folder that holds none. `learn` can resume or extend it there."""
        if not self.path or Path(path).resolve() != self.path.resolve():
            save_copy(self.database, Path(path))

    def __str__(self) -> str:
        return describe(self)

    def _repr_html_(self) -> str:
        from teacher.results.display.notebook import study_html  # jinja2 is slow to import

        return study_html(self)

    def __repr__(self) -> str:
        return f"<Study of {self.title}: {len(self.runs)} runs, verdict {self.verdict}>"


def load(path: str | PathLike[str]) -> Study:
    """Open the study in a folder, even one that is still running. No code in it is ever run."""
    database = Database(Path(path))
    if not database.holds_study():
        inside = sorted(str(file.parent) for file in Path(path).glob(f"*/{STUDY_FILE}"))
        hint = f"choose from {brief(inside)}" if inside else "give the folder that `learn` wrote"
        raise InputError(f"{path} holds no study; {hint}")
    with database.damage_reported():
        database.read_as_current()
        return Study(database)


def load_named(problem: Problem, name: str | PathLike[str]) -> Study:
    """`load`, for a word that is none of the problem's heuristics, and may be a slip for one."""
    if not Path(name).exists():
        raise unknown("study folder or named heuristic", str(name), known_heuristics(problem))
    return load(name)
