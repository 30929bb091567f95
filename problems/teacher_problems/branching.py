"""What the branch-and-bound problems share: a cost in work or nodes, and a limit on nodes."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

from teacher import Expression, InputError, Outcome, Problem, Subdomain

SOLVING_PATIENCE = 4000  # turns the milliseconds that a run gets in learning into half a minute
LARGE_PATIENCE = 40


class Tally(NamedTuple):
    """What every search counts."""

    nodes: int
    decisions: int  # calls of the formula
    options: int  # that it scored


class BranchAndBound(Problem):
    """An exact solver, costed in `work` or, with `objective="nodes"`, in nodes expanded.

    Work is the solver's steps and the formula's, each at its usual time in microseconds. So it
    follows CPU time, and is the same in every run and on every machine.

    Without a `node_limit`, each instance brings its own. No one number would do: a limit that lets
    the baseline finish large instances lets a terrible formula waste minutes on the small ones.
    """

    objective = "work"
    budget = 12_000
    maximizes_value = False
    prices: ClassVar[Sequence[float]]  # in nanoseconds, of each kind of step that `solve` counts

    def __init__(self, node_limit: int | None = None, objective: str = "work") -> None:
        if node_limit is not None and not (isinstance(node_limit, Integral) and node_limit >= 1):
            raise InputError(f"node_limit must be a whole number of at least 1, not {node_limit!r}")
        if objective not in ("work", "nodes"):
            raise InputError(f'objective must be "work" or "nodes", not {objective!r}')
        self.node_limit, self.objective = node_limit, objective
        self.patience = 1

    def for_solving(self) -> Self:
        """Higher limits, and restarts are ranked by their solutions, not by their effort."""
        patient = copy(self)
        patient.patience = SOLVING_PATIENCE
        patient.objective, patient.maximize = "value", self.maximizes_value
        return patient

    def limit_for(self, instance: Any) -> int:
        return min(int(self.node_limit or self.patience * instance.node_limit), 2**62)

    def effort(self, formula: Expression, tally: Tally, *steps: int) -> dict[str, float]:
        """The measures of a search that made so many steps of each priced kind."""
        own = sum(count * price for count, price in zip((*tally, *steps), self.prices, strict=True))
        work = own + formula.price(tally.decisions, tally.options)
        return {"work": round(work / 1000, 3), "nodes": tally.nodes}

    def outcome(
        self, effort: dict[str, float], is_complete: bool, value: float | None, solution: Any
    ) -> Outcome:
        """The result of a search; `value` and `solution` are None if it found nothing."""
        measures = {**effort, "value": value}
        is_solving = self.objective == "value"
        if not is_complete:
            is_empty_handed = is_solving and value is None
            return Outcome(measures, solution, "unsolved" if is_empty_handed else "censored")
        if is_solving:
            measures["optimal"] = 1  # which ends a multistart
        return Outcome(measures, solution, "unsolved" if value is None else "finished")


def generated(
    generator: Callable[..., Any],
    name: str,
    learning: Sequence[tuple[Any, ...]],
    held_out: Sequence[tuple[Any, ...]],
    large: Sequence[tuple[Any, ...]],
    node_limit: int,
) -> list[Subdomain]:
    """A subdomain for each shape, called `name.format(*shape)`.

    Its instances are `generator(*shape, node_limit, seed)`, with a higher limit for the large ones.
    """
    return [
        Subdomain(prefix + name.format(*shape), partial(generator, *shape, limit), role=role)
        for shapes, prefix, role, limit in (
            (learning, "", "learn", node_limit),
            (held_out, "", "test", node_limit),
            (large, "large-", "test", LARGE_PATIENCE * node_limit),
        )
        for shape in shapes
    ]
