"""From what a caller gives as arms to heuristics by name."""

from collections.abc import Mapping
from typing import Any

from teacher.errors import InputError, errors_at, is_list, unknown
from teacher.problem import Problem, known_heuristics
from teacher.results.study import Study
from teacher.space import Heuristic


def as_arms(problem: Problem, arms: Any) -> dict[str, Heuristic]:
    """A heuristic that is given twice is one arm, under its first name."""
    if arms is None:
        arms = problem.heuristics or "baseline"
    names: dict[Heuristic, str] = {}
    parts = arms if is_list(arms) and not isinstance(arms, Mapping) else [arms]
    for place, part in enumerate(parts, 1):
        for name, changes in _named(problem, part, place).items():
            with errors_at(f"the arm {name!r}"):
                heuristic = problem.space.heuristic(changes)
            name = str(name)
            while name in names.values():  # two studies of one problem share their names
                name += "'"
            names.setdefault(heuristic, name)
    if not names:
        raise InputError("give at least one arm")
    return {name: heuristic for heuristic, name in names.items()}


def _named(problem: Problem, part: Any, place: int) -> Mapping[str, Any]:
    if isinstance(part, Heuristic):
        return {f"arm {place}": part.plain()}
    if isinstance(part, Study):
        members = {part.name(number): part.heuristic(number) for number in part.summary.members}
        # Restarts need no rule, so they can gain from finalists that no rule could tell apart.
        others = part.pool if len(members) == 1 else members or part.specialists
        learned = {**others, "best": part.best}
        # As text, since the study's formulas were compiled for the space as it was then.
        return {name: heuristic.plain() for name, heuristic in learned.items()}
    if isinstance(part, str):
        known = known_heuristics(problem)
        if part not in known:
            raise unknown("named heuristic", part, known)
        return {part: known[part]}
    if isinstance(part, Mapping) and all(isinstance(value, Mapping) for value in part.values()):
        return part
    raise InputError(
        "arms must be a study, a heuristic or its name, a mapping from names to heuristics such "
        f'as {{"mine": {{"rate": 0.5}}}}, or a list of these, not {part!r}'
    )
