"""Mistakes in a user's problem, reported by name before anything is run."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from teacher.effort import CLOCKS
from teacher.errors import InputError, as_input_error, is_finite, positive, unknown, whole
from teacher.problem import (
    Problem,
    Subdomain,
    accepts,
    defines,
    first_objective,
    is_effort,
    named_heuristics,
    objectives_of,
    takes_cap,
)
from teacher.space import Space

_NOISES = ("seeded", "none", "timed")
_METHODS = {"subdomains": (), "solve": ("heuristic", "instance", "seed"), "read": ("path",)}


def check_problem(problem: Any) -> None:
    if isinstance(problem, type) and issubclass(problem, Problem):
        raise InputError(f"pass an instance, {problem.__name__}(), not the class")
    if not isinstance(problem, Problem):
        raise InputError(f"{type(problem).__name__} must be a subclass of teacher.Problem")
    try:
        _check_spelling(problem)
        _check_methods(problem)
        _check_settings(problem)
        _check_effort(problem)
        _check_bounds(problem)
        named = named_heuristics(problem)
        for name in problem.start_from:
            if name not in named:
                raise unknown("heuristic in start_from:", name, named)
    except InputError as error:
        raise InputError(f"{type(problem).__name__}: {error}") from None


def checked_subdomains(problem: Problem) -> list[Subdomain]:
    owner = f"{type(problem).__name__}.subdomains()"
    with as_input_error():
        returned: Any = problem.subdomains()
        subdomains = list(returned) if hasattr(returned, "__iter__") else []
    if not subdomains or not all(isinstance(subdomain, Subdomain) for subdomain in subdomains):
        raise InputError(f"{owner} must return a list of Subdomain(name, instances), at least one")
    names: set[str] = set()
    for subdomain in subdomains:
        if subdomain.name in names:
            raise InputError(f"{owner} has two named {subdomain.name!r}; rename one")
        names.add(subdomain.name)
    return subdomains


def _check_spelling(problem: Problem) -> None:
    """A misspelt `maximize` would quietly learn the opposite of what was meant."""
    for name in dir(problem):
        is_direction = get_close_matches(name.lower(), ["maximize", "minimize"], cutoff=0.85)
        if is_direction and name != "maximize" and isinstance(getattr(problem, name), bool):
            raise InputError(f"`{name}` has no effect; set `maximize` to True or False")


def _check_methods(problem: Problem) -> None:
    for name, parameters in _METHODS.items():
        wanted = f"def {name}({', '.join(('self', *parameters))})"
        if name != "read" and not defines(problem, name):
            raise InputError(f"`{name}` is missing; add `{wanted}`")
        keywords = {"cap": None} if name == "solve" and takes_cap(problem) else {}
        if not accepts(getattr(problem, name), *parameters, **keywords):
            raise InputError(f"`{name}` must be a method of the form `{wanted}`")


def _check_settings(problem: Problem) -> None:
    if not isinstance(getattr(problem, "space", None), Space):
        raise InputError('set `space` to a Space, such as Space({"rate": Real(0, 1, default=0.5)})')
    if problem.noise not in _NOISES:
        raise unknown("noise", problem.noise, _NOISES)
    if not isinstance(problem.maximize, bool):
        raise InputError(f"`maximize` must be True or False, not {problem.maximize!r}")
    names = objectives_of(problem)
    are_names = all(isinstance(name, str) for name in names) and len({*names}) == len(names)
    if problem.objective is not None and not (are_names and 1 <= len(names) <= 3):
        raise InputError(
            "`objective` must be the name of a measure, or for a front two or three different "
            f"names, not {problem.objective!r}"
        )
    if {*CLOCKS} <= {*names}:
        raise InputError("`objective` may have only one of the two clocks")
    whole("threads", problem.threads)
    whole("best_of", problem.best_of)
    budgets = {"budget": whole, "budget_seconds": positive, "budget_effort": positive}
    for name, check in (budgets | {"parallel_runs": whole}).items():
        if getattr(problem, name) is not None:
            check(name, getattr(problem, name))
    gain = problem.min_gain
    if gain is not None and not (is_finite(gain) and 0 <= gain < 1):
        raise InputError(f"`min_gain` must be a share from 0 to below 1, not {gain!r}")


def _check_effort(problem: Problem) -> None:
    if not is_effort(problem) or problem.cutoff is None:
        return
    positive("`cutoff`", problem.cutoff)
    penalty, capping = problem.penalty, problem.capping
    if penalty is not None and not (is_finite(penalty) and penalty >= 1):
        raise InputError(f"`penalty` must be a number of cutoffs, 1 or more, not {penalty!r}")
    if not (capping in (True, False) or (is_finite(capping) and capping > 1)):
        raise InputError(f"`capping` must be True, False or a number above 1, not {capping!r}")
    if problem.maximize and problem.effort_rules().cutoff:
        raise InputError("with a `cutoff` the objective is effort, so `maximize` must be False")


def _check_bounds(problem: Problem) -> None:
    for kind in ("at_most", "at_least"):
        bounds = getattr(problem, kind)
        if bounds and problem.objective is None:
            raise InputError(f"`{kind}` bounds other measures; set `objective` to the main one")
        if not isinstance(bounds, Mapping) or first_objective(problem) in bounds:
            raise InputError(f"`{kind}` must map measures other than `objective` to ratios")
        for measure, ratio in bounds.items():
            if not isinstance(measure, str):
                raise InputError(f"`{kind}` must name each measure as text, not {measure!r}")
            positive(f"{kind}[{measure!r}]", ratio)
    for measure, most in problem.at_most.items():
        if problem.at_least.get(measure, 0) > most:
            raise InputError(f"nothing can meet the bounds on {measure!r}: at_least > at_most")
