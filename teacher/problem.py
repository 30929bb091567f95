"""What a user subclasses to plug in a solver."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from teacher.effort import CLOCKS, USUAL_CAPPING, USUAL_PENALTY, Effort
from teacher.errors import InputError, positive, unknown
from teacher.space import Heuristic, Space

ROLES = ("learn", "pick", "test")
MOST_INSTANCES = 10**6  # in a list, since each is named and digested before a study starts


@dataclass(frozen=True, eq=False)
class Subdomain:
    """A family of instances on which one heuristic's results are alike.

    Parameters
    ----------
    instances
        A function from a seed to an instance, a sequence of instances, or a mapping from names
        to instances.
    weight
        How much it counts in the pick and the verdict.
    role
        `"learn"`; `"pick"` to take part in choosing but get no population; `"test"` to be held out.
    """

    name: str
    instances: Callable[[int], Any] | Sequence[Any] | Mapping[str, Any]
    _: KW_ONLY
    weight: float = 1.0
    role: str = "learn"

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise InputError(f"the name of a subdomain must be text, not {self.name!r}")
        if self.role not in ROLES:
            raise unknown(f"role of subdomain {self.name!r}:", self.role, ROLES)
        positive(f"the weight of subdomain {self.name!r}", self.weight)
        if callable(self.instances):
            if not accepts(self.instances, "seed"):
                raise InputError(
                    f"the function of subdomain {self.name!r} must take one argument, a seed; "
                    "fix any others with functools.partial"
                )
            return
        is_indexed = hasattr(self.instances, "__getitem__") and hasattr(self.instances, "__len__")
        if isinstance(self.instances, str | bytes) or not is_indexed:
            raise InputError(
                f"the instances of subdomain {self.name!r} must be a list, or a function from a "
                f"seed to an instance, not a {type(self.instances).__name__}"
            )
        check_listed(self.name, self.instances)


def listed(subdomain: Subdomain) -> Any:
    """The subdomain's instances by position, or its generator."""
    instances = subdomain.instances
    return list(instances.values()) if isinstance(instances, Mapping) else instances


def check_listed(name: str, instances: Any) -> None:
    # The length of a range can be too large for `len`.
    count = len(instances[: MOST_INSTANCES + 1] if isinstance(instances, range) else instances)
    if not count:
        raise InputError(f"subdomain {name!r} has no instances")
    if count > MOST_INSTANCES:
        raise InputError(
            f"subdomain {name!r} lists more than the limit of {MOST_INSTANCES:,} instances; list "
            "fewer, or give a function from a seed to an instance"
        )


class Problem:
    """A solver and its instances. Set `space`, and write `subdomains` and `solve`."""

    space: Space  # the parameters and formulas to learn; their defaults are the baseline
    maximize: bool = False  # whether a higher objective is better; in a front, the first one
    objective: str | Sequence[str] | None = None  # the measure to optimise; several for a front
    at_most: Mapping[str, float] = {}  # bounds on other measures, as ratios to the baseline
    at_least: Mapping[str, float] = {}  # like `at_most`, from below
    best_of: int = 1  # the seeds that a case has, of which only the best result counts
    cutoff: float | None = None  # the most that one run may spend, if the objective is its effort
    penalty: float | None = None  # a run that reaches the cutoff counts as so many; by default 10
    capping: float = USUAL_CAPPING  # False, or a cap as a multiple of the leader's longest run
    min_gain: float | None = None  # the least that matters, as a share; by default 0.02 for clocks
    heuristics: Mapping[str, Mapping[str, Any]] = {}  # named rivals, as changes to the defaults
    noise: str = "seeded"  # "none" if the seed changes nothing; "timed" if runs do not repeat
    start_from: Sequence[str] = ()  # the named rivals that a search begins with, by default
    budget: int | None = None  # the default number of runs
    budget_seconds: float | None = None  # the default wall-clock limit
    budget_effort: float | None = None  # the default budget in effort
    writes: Sequence[str] = ()  # the suffixes of the files that `write` can make, in lower case
    threads: int = 1  # the cores that one run uses
    parallel_runs: int | None = None  # the most at once, unless a number of workers is given

    def subdomains(self) -> Sequence[Subdomain]:
        """The families of instances: at least one, each with a name of its own."""
        raise NotImplementedError

    def solve(self, heuristic: Heuristic, instance: Any, seed: int) -> Any:
        """Run the solver once. Return a number, a mapping of measures, or an Outcome.

        The instance is this run's own copy. Draw all randomness from `seed`, an int below 2**31.
        A solver that can stop itself takes a fourth argument, `cap`: the effort at which it returns
        `Outcome(cap, status="censored")`. An exception is a failed run, and the study goes on.
        """
        raise NotImplementedError

    def features(self, instance: Any) -> Mapping[str, float]:
        """Numbers by name, NaN where one is missing, by which a portfolio's rule chooses.

        They must depend on the instance alone. With none, the rule chooses by subdomain.
        """
        return {}

    def read(self, path: Path) -> Sequence[Any] | Mapping[str, Any]:
        """The instances in a file, as a list or by name. Raise InputError if it holds none."""
        raise NotImplementedError

    def subdomains_in_folder(self, path: Path) -> Sequence[Subdomain] | None:
        """The subdomains for `--data`, or None for those that `read_subdomains` gives."""
        return None

    def plan_cutoff(self, seconds: float | None, cutoff: float | None) -> None:
        """A chance to derive `cutoff`, before a study and before `subdomains` is called.

        `seconds` is the study's limit in effort, or else on the clock. A `cutoff` is that of the
        study being resumed, and must be kept.
        """

    def write(self, instance: Any, solution: Any, path: Path) -> None:
        """Save a solution, as JSON gives it back, for `--out`. The suffix is one of `writes`."""
        raise NotImplementedError

    def for_solving(self) -> "Problem":
        """The problem as `teacher solve` runs it, where limits that keep learning cheap can go."""
        return self

    def how_to_run(self, heuristic: Heuristic) -> str | None:
        """The heuristic as a user would type it, if the solver has a command line."""
        return None

    def as_solver_options(self, heuristic: Heuristic) -> str | None:
        """The heuristic in the form that the solver itself reads, for `--to options`."""
        return None

    def fixed_settings(self) -> dict[str, Any]:
        """Plain data that bears on results. A study is not resumed once any of it has changed."""
        return {}

    def effort_rules(self) -> Effort:
        """What `cutoff`, `penalty` and `capping` come to."""
        is_clock = first_objective(self) in CLOCKS
        if not (is_effort(self) and self.cutoff):
            return Effort(is_clock=is_clock)
        capping = USUAL_CAPPING if self.capping is True else float(self.capping)
        return Effort(float(self.cutoff), self.penalty or USUAL_PENALTY, capping, is_clock)


def objectives_of(problem: Problem) -> list[Any]:
    """The measures that `objective` names: none, one, or those of a front."""
    given: Any = problem.objective
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def first_objective(problem: Problem) -> str | None:
    """The one that `maximize`, `cutoff`, `min_gain` and the verdict are about."""
    return next(iter(objectives_of(problem)), None)


def takes_cap(problem: Problem) -> bool:
    try:
        return "cap" in inspect.signature(problem.solve).parameters
    except (TypeError, ValueError):  # compiled functions may keep their signature to themselves
        return False


def noise_of(problem: Problem) -> str:
    """`noise`, which for a clock is "timed" unless the problem says otherwise."""
    is_implied = bool({*objectives_of(problem)} & {*CLOCKS}) and not is_set(problem, "noise")
    return "timed" if is_implied else problem.noise


def seeds_a_case(problem: Problem) -> int:
    """`best_of`, unless the seed changes nothing."""
    return 1 if problem.noise == "none" else int(problem.best_of)


def defines(problem: Problem, method: str) -> bool:
    return inspect.getattr_static(problem, method) is not vars(Problem)[method]


def is_set(problem: Problem, setting: str) -> bool:
    """Whether the problem states it, even as the default."""
    owners = (problem, *(kind for kind in type(problem).__mro__ if kind is not Problem))
    return any(setting in vars(owner) for owner in owners)


def named_heuristics(problem: Problem) -> dict[str, Heuristic]:
    if not isinstance(problem.heuristics, Mapping):
        raise InputError("`heuristics` must map each rival's name to its changes to the defaults")
    if "baseline" in problem.heuristics and problem.heuristics["baseline"] != {}:
        raise InputError('the name "baseline" belongs to the defaults; rename that heuristic')
    named = {}
    for name, changes in problem.heuristics.items():
        try:
            named[str(name)] = problem.space.heuristic(changes)
        except InputError as error:
            raise InputError(f"the named heuristic {name!r}: {error}") from None
    return named


def known_heuristics(problem: Problem) -> dict[str, Heuristic]:
    """All that a user may call by name: the baseline and the named rivals."""
    return {"baseline": problem.space.default, **named_heuristics(problem)}


def is_effort(problem: Problem) -> bool:
    """Otherwise `cutoff`, `penalty` and `capping` may be the user's own words for other things."""
    return first_objective(problem) in CLOCKS or takes_cap(problem)


def accepts(function: Any, *arguments: str, **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    except ValueError:  # compiled functions may keep their signature to themselves
        pass
    return True
