"""Restarts on instances, shared among heuristics as a max k-armed bandit."""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from teacher.errors import InputError, SolverError, is_finite, is_list, positive, whole
from teacher.evaluation.job import Job, Task
from teacher.evaluation.workers import Workers
from teacher.multistart.arms import as_arms
from teacher.multistart.bandit import WIDTH, Bandit
from teacher.multistart.clock import Clock, grace
from teacher.multistart.policies import DEFAULT_POLICY, Policy, new_policy
from teacher.multistart.result import Multistart
from teacher.outcome import Result, Status
from teacher.problem import Problem, Subdomain
from teacher.problem_checks import check_problem
from teacher.space import Heuristic
from teacher.unused_settings import warn_of_unused_settings

DEFAULT_RESTARTS = 16


def run_multistart(problem: Problem, instance: Any, **settings: Any) -> Multistart:
    """The best solution of one instance, from restarts shared among heuristics.

    The settings are those of `multistart_each`. Raises SolverError if every restart fails.
    """
    (found,) = multistart_each(problem, [instance], **settings)
    if found.status == Status.FAILED:
        raise SolverError(f"every restart failed. The first:\n{found.error}")
    return found


def multistart_each(
    problem: Problem,
    instances: Sequence[Any],
    *,
    arms: Any = None,
    restarts: int | None = None,
    seconds: float | None = None,
    target: float | Sequence[float | None] | None = None,
    policy: str | Policy = DEFAULT_POLICY,
    model: str = "gev",
    seed: int = 0,
    n_jobs: int = -1,
    width: int = WIDTH,
    timeout: float | None = None,
    memory: float | None = None,
) -> Generator[Multistart, None, None]:
    """A multistart on each instance in turn, all with the same workers.

    After Ctrl-C, it yields what it has of the present instance before it raises.

    Parameters
    ----------
    arms
        A study (its best, and its portfolio or else its specialists), a heuristic or its name, a
        mapping from names to heuristics, or a list of these. By default the named heuristics, or
        else the baseline.
    restarts, seconds
        Limits for each instance. With neither, 16 restarts, or one for each arm if that is more.
        Without `seconds`, the result depends on the seed and not on the workers.
    target
        A value that is good enough to stop at, or one for each instance. The solver never sees it.
    policy, model
        How to share the restarts, and how to model an arm: `"gev"`, `"kde"` or `"normal"`.
    n_jobs
        Workers; -1 for all cores. With 1 and no limit on time or memory, `solve` runs here.
    width
        The fewest restarts in a batch when there is no limit on seconds, to keep many workers busy.
    timeout, memory
        Limits on one restart, in seconds and megabytes. One that passes either has failed.
    """
    check_problem(problem)
    warn_of_unused_settings(problem)
    heuristics = as_arms(problem, arms)
    if restarts is None and seconds is None:
        restarts = max(DEFAULT_RESTARTS, len(heuristics))
    new_policy(policy, model)  # to refuse a wrong name before any worker starts
    plan = _Plan(
        heuristics,
        restarts=math.inf if restarts is None else whole("restarts", restarts),
        seconds=math.inf if seconds is None else positive("seconds", seconds),
        width=whole("width", width),
        is_seeded=problem.noise != "none",
    )
    seed = whole("seed", seed, least=0)
    if seconds is not None:
        longest = math.inf if timeout is None else positive("timeout", timeout)
        timeout = min(longest, seconds + grace(seconds))
    job = Job(problem, [Subdomain("instances", instances)])
    targets = _targets(target, len(instances))
    with Workers(job, n_jobs, timeout, memory) as workers:
        for number, goal in enumerate(targets):
            chooser = new_policy(policy, model)
            bandit = Bandit([*heuristics], chooser, seed, maximize=problem.maximize, target=goal)
            clock = Clock(workers, plan.seconds)
            try:
                while not (stopped := plan.ending(bandit, clock)):
                    plan.run_batch(bandit, clock, number, workers.count)
            except KeyboardInterrupt:
                if bandit.best:
                    yield Multistart(bandit, heuristics, model, clock.spent, "interrupted")
                raise
            yield Multistart(bandit, heuristics, model, clock.spent, stopped)


def _targets(target: Any, count: int) -> list[float | None]:
    targets = list(target) if is_list(target) else [target] * count
    if len(targets) != count or not all(goal is None or is_finite(goal) for goal in targets):
        raise InputError(f"target must be a number, or one for each instance, not {target!r}")
    return targets


@dataclass(frozen=True)
class _Plan:
    heuristics: Mapping[str, Heuristic]
    restarts: float
    seconds: float
    width: int
    is_seeded: bool

    def ending(self, bandit: Bandit, clock: Clock) -> str | None:
        if bandit.ending:
            return bandit.ending
        if not self.is_seeded and not bandit.untried:
            return "exhausted"
        if bandit.restarts >= self.restarts:
            return "restarts"
        return "seconds" if bandit.best and clock.seconds_to_start <= 0 else None

    def run_batch(self, bandit: Bandit, clock: Clock, instance: int, workers: int) -> None:
        is_cold = bool(bandit.untried)
        if self.seconds == math.inf:
            size = bandit.batch_size(self.width)
        else:
            size = workers if is_cold else bandit.batch_size(clock.width)
        left = self.restarts - bandit.restarts
        asked = bandit.ask(int(min(size, left, size if self.is_seeded else len(bandit.untried))))
        heuristics = list(self.heuristics.values())
        tasks = [Task(n, heuristics[arm], 0, instance, seed) for n, (arm, seed) in enumerate(asked)]
        results: dict[int, Result] = {}
        try:
            clock.run(tasks, results, is_cold)
        finally:
            for number in sorted(results):
                bandit.tell(asked[number].arm, results[number])
