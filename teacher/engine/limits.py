"""The limits that a caller sets, and what they mean for a study that has already begun."""

import math
from typing import NamedTuple

from teacher.engine.allowance import least_budget
from teacher.errors import InputError, positive, whole
from teacher.storage.records import Progress, Round, Setup

DEFAULT_BUDGET = 2000


class Limits(NamedTuple):
    """For the whole study, over all of its rounds and all the calls that work on it."""

    budget: int | None  # in which the `best_of` runs on one case count as one
    seconds: float | None
    is_default: bool = False


def checked_limits(
    setup: Setup, budget: int | None, seconds: float | None, usual: int | None
) -> Limits:
    """`usual` is the method's or the problem's own budget, for a caller who sets no limit."""
    is_default = budget is None and seconds is None
    if is_default:
        budget = usual or max(DEFAULT_BUDGET, 10 * least_budget(setup) * setup.best_of)
    budget = None if budget is None else whole("budget", budget)
    if budget and budget < least_budget(setup) * setup.best_of:
        raise _too_small(setup, budget, "for this job", 0)
    budget = budget and budget // setup.best_of
    return Limits(budget, None if seconds is None else positive("seconds", seconds), is_default)


def resumed_limits(setup: Setup, progress: Progress, runs: int, wanted: Limits) -> Limits:
    """The limits to go on under, for a study that has made or decided on so many runs.

    An unfinished round keeps the limits that it has, and takes on a kind that it lacks.
    """
    this, (budget, seconds, is_default) = progress.round, wanted
    least = least_budget(setup)
    if is_default and (budget or 0) < (this.budget or math.inf) + least:
        return Limits(this.budget, this.seconds)
    for name, old, new in (("budget", this.budget, budget), ("seconds", this.seconds, seconds)):
        if old and new and new < old:
            if name == "budget":
                old, new = old * setup.best_of, new * setup.best_of
            raise InputError(
                f"the study was begun with {name} {old:.12g}, above {new:.12g}; give that to "
                "resume it, more to extend it, or choose a new folder"
            )
    if budget and budget != this.budget and budget < (this.budget or runs) + least:
        raise _too_small(setup, budget * setup.best_of, "to extend this study", this.budget or runs)
    if this.step != "done":
        this.budget, this.seconds = this.budget or budget, this.seconds or seconds
    return wanted


def next_round(setup: Setup, progress: Progress, runs: int, limits: Limits) -> Round | None:
    """A further round, if the caller has raised or lifted a limit and the other leaves room."""
    last, spent = progress.round, runs + progress.runs_abandoned
    budget, seconds = limits.budget or math.inf, limits.seconds or math.inf
    is_raised = budget > (last.budget or math.inf) or seconds > (last.seconds or math.inf)
    if not is_raised or budget < spent + least_budget(setup) or seconds <= progress.seconds_spent:
        return None
    return Round(
        last.number + 1,
        limits.budget,
        limits.seconds,
        spent,
        progress.seconds_spent,
        pick=last.pick,
    )


def _too_small(setup: Setup, budget: int, purpose: str, spent: int) -> InputError:
    seeds = f" and best_of = {setup.best_of}" * (setup.best_of > 1)
    return InputError(
        f"a budget of {budget} runs is too small {purpose}: with {len(setup.subdomains)} "
        f"subdomain(s){seeds} it needs at least {(spent + least_budget(setup)) * setup.best_of}"
    )
