"""What holds between genes: conditions, dependent bounds and forbidden combinations."""

from collections.abc import Container, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from teacher.errors import InputError, is_list, unknown
from teacher.space.dependent_ranges import Bounds
from teacher.space.genes import Parameter, Real
from teacher.space.rules import Rule


class Constraints:
    """Both methods take a valid value for every gene, and change that mapping in place."""

    def __init__(
        self, genes: Mapping[str, Any], conditions: Mapping[str, str], forbidden: Sequence[str]
    ) -> None:
        if not is_list(forbidden):
            raise InputError(f"forbidden must be a list of rules, not {forbidden!r}")
        if not isinstance(conditions, Mapping):
            raise InputError("conditions must map each conditional gene's name to its rule")
        for name in conditions:
            if name not in genes:
                raise unknown("conditional parameter", name, genes)
        parameters = {name: gene for name, gene in genes.items() if isinstance(gene, Parameter)}
        self.forbidden = [Rule(text, parameters) for text in forbidden]
        self.conditions = {name: Rule(text, parameters) for name, text in conditions.items()}
        bounds = {
            name: Bounds(gene, parameters)
            for name, gene in parameters.items()
            if isinstance(gene, Real) and (gene.at_least, gene.at_most) != (None, None)
        }
        parents = {name: sorted(rule.names) for name, rule in self.conditions.items()}
        for name, own in bounds.items():
            parents[name] = [*parents.get(name, ()), *sorted(own.names)]
        rules = [(name, self.conditions.get(name)) for name in parents_first(parents)]
        self._steps = [(name, rule and rule.parent, rule, bounds.get(name)) for name, rule in rules]

    def repair(self, values: dict[str, Any]) -> bool:
        """Drop what is inactive, move numbers into their bounds, and say if the rest is allowed."""
        for name, parent, condition, bounds in self._steps:
            # Most of a large space is off because a parent is, which is quick to see.
            if (parent and parent not in values) or (condition and not condition.holds(values)):
                del values[name]
            elif bounds:
                low, high = bounds.at(values)
                if not low <= values[name] <= high:
                    values[name] = bounds.bounced(values[name], low, high)
                    if values[name] is None:
                        return False
        return not (self.forbidden and any(rule.holds(values) for rule in self.forbidden))

    def enforce(self, values: dict[str, Any], given: Container[str]) -> None:
        """Like `repair`, but raise InputError rather than move a value that was `given`."""
        for name, _, condition, bounds in self._steps:
            if condition and not condition.holds(values):
                del values[name]
            elif bounds:
                value, (low, high) = values[name], bounds.at(values)
                if not low <= value <= high:
                    values[name] = None if name in given else bounds.nearest(value, low, high)
                    if values[name] is None:
                        raise InputError(
                            f"{name} is {value}, but must be {bounds}: here from {low} to {high}"
                        )
        for rule in self.forbidden:
            if rule.holds(values):
                raise InputError(f"this combination is forbidden by {rule.text!r}")


def parents_first(parents: Mapping[str, Iterable[str]]) -> list[str]:
    """The keys, each after those that it reads."""
    try:
        return [name for name in TopologicalSorter(parents).static_order() if name in parents]
    except CycleError as error:
        circle = " -> ".join(error.args[1])
        raise InputError(f"conditions or bounds form a circle: {circle}") from None
