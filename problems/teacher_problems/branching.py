"""What the branch-and-bound problems share: a cost in nodes, and a limit on it."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from numbers import Integral
from typing import Any, Self

from teacher import InputError, Outcome, Problem, Subdomain

SOLVING_PATIENCE = 4000  # turns the milliseconds that a run gets in learning into half a minute
LARGE_PATIENCE = 40


class BranchAndBound(Problem):
    """An exact solver, costed in nodes expanded.

    Without a `node_limit`, each instance brings its own. No one number would do: a limit that lets
    the baseline finish large instances lets a terrible formula waste minutes on the small ones.
    """

    objective = "nodes"
    budget = 12_000
    maximizes_value = False

    def __init__(self, node_limit: int | None = None) -> None:
        if node_limit is not None and not (isinstance(node_limit, Integral) and node_limit >= 1):
            raise InputError(f"node_limit must be a whole number of at least 1, not {node_limit!r}")
        self.node_limit = node_limit
        self.patience = 1

    def for_solving(self) -> Self:
        """Higher limits, and restarts are ranked by their solutions, not by their effort."""
        patient = copy(self)
        patient.patience = SOLVING_PATIENCE
        patient.objective, patient.maximize = "value", self.maximizes_value
        return patient

    def limit_for(self, instance: Any) -> int:
        return min(int(self.node_limit or self.patience * instance.node_limit), 2**62)

    def outcome(self, nodes: int, is_complete: bool, value: float | None, solution: Any) -> Outcome:
        """The result of a search; `value` and `solution` are None if it found nothing."""
        measures = {"nodes": nodes, "value": value}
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
