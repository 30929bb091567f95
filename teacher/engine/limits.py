"""The limits that a caller sets, and what they mean for a study that has already begun."""

import math
from typing import NamedTuple

from teacher.errors import InputError, positive, whole
from teacher.problem import Problem
from teacher.search.method import Method
from teacher.storage.records import Amounts, Round, Setup

DEFAULT_BUDGET = 2000
_USUAL_VALIDATION = 0.1


class Limits(NamedTuple):
    """For the whole study, over all of its rounds and all the calls that work on it."""

    budget: int | None = None
    seconds: float | None = None
    effort: float | None = None

    def or_own(self, problem: Problem) -> "Limits":
        """These, or the problem's if none is set."""
        own = Limits(problem.budget, problem.budget_seconds, problem.budget_effort)
        return own if self == Limits() else self


def checked_limits(given: Limits, problem: Problem, method: Method, setup: Setup) -> Limits:
    """With the default if none is given. The budget then counts a case's `best_of` runs as one."""
    least = least_budget(setup) * setup.best_of
    budget, seconds, effort = given.or_own(problem)
    if given == Limits() and not (seconds or effort):
        methods = (method.own_budget(setup) or 0) * setup.best_of
        budget = methods or budget or max(DEFAULT_BUDGET, 10 * least)
    if budget is not None and whole("budget", budget) < least:
        raise _too_small(setup, budget, "for this job", 0)
    if effort is not None and setup.maximize:
        raise InputError("effort is a budget in the objective's units, so that must be minimized")
    return Limits(
        None if budget is None else int(budget) // setup.best_of,
        None if seconds is None else positive("seconds", seconds),
        None if effort is None else positive("effort", effort),
    )


def resumed_limits(
    setup: Setup, this: Round, runs: int, wanted: Limits, is_default: bool
) -> Limits:
    """The limits to go on under, for a study that has made or decided on so many runs.

    An unfinished round keeps the limits that it has, and takes on a kind that it lacks.
    """
    own = Limits(this.budget, this.seconds, this.effort)
    budget, least = wanted.budget, least_budget(setup)
    if is_default and (budget or 0) < (this.budget or math.inf) + least:
        return own
    for name, old, new in zip(Limits._fields, own, wanted, strict=True):
        if old and new and new < old:
            each = setup.best_of if name == "budget" else 1
            raise InputError(
                f"the study was begun with {name} {old * each:.12g}, above {new * each:.12g}; give "
                "that to resume it, more to extend it, or choose a new folder"
            )
    if budget and budget != this.budget and budget < (this.budget or runs) + least:
        raise _too_small(setup, budget * setup.best_of, "to extend this study", this.budget or runs)
    if this.step != "done":
        this.budget, this.seconds = this.budget or budget, this.seconds or wanted.seconds
        this.effort = this.effort or wanted.effort
    return wanted


def next_round(last: Round, limits: Limits, spent: Amounts, least: Amounts) -> Round | None:
    """A further round, if the caller has raised or lifted a limit and all leave the least room."""
    further = Round(last.number + 1, *limits, spent)
    is_raised = any(new > old for new, old in zip(further.limits, last.limits, strict=True))
    room = (limit - used for limit, used in zip(further.limits, spent, strict=True))
    has_room = all(0 < left >= need for left, need in zip(room, least, strict=True))
    return further if is_raised and has_room else None


def least_budget(setup: Setup) -> int:
    """The fewest runs in which every step can do its job in every subdomain."""
    share = _USUAL_VALIDATION if setup.validation is None else setup.validation
    learning = max(12, 3 * len(setup.learning)) + 3 * len(setup.picking)
    return max(learning + 2 * len(setup.subdomains) * bool(share), round(learning / (1 - share)))


def _too_small(setup: Setup, budget: int, purpose: str, spent: int) -> InputError:
    seeds = f" and best_of = {setup.best_of}" * (setup.best_of > 1)
    return InputError(
        f"a budget of {budget} runs is too small {purpose}: with {len(setup.subdomains)} "
        f"subdomain(s){seeds} it needs at least {(spent + least_budget(setup)) * setup.best_of}"
    )
