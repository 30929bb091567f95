"""A space that is put together from the declarations of a file."""

import operator
from collections.abc import Iterable
from typing import Any

from teacher.errors import InputError, unknown
from teacher.space import Ordinal, Parameter, Real, Space
from teacher.space.rules import Rule

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Builder:
    """Give it all the parameters first, and then the rules."""

    def __init__(self) -> None:
        self.genes: dict[str, Parameter] = {}
        self._conditions: dict[str, list[str]] = {}
        self._forbidden: list[str] = []

    def add(self, name: str, gene: Parameter) -> None:
        if name in self.genes:
            raise InputError(f"{name} is already defined")
        self.genes[name] = gene

    def require(self, child: str, rule: str) -> None:
        """All the conditions of a parameter must hold."""
        self._gene(child)
        self._conditions.setdefault(child, []).append(Rule(rule, self.genes).text)

    def forbid(self, rule: str) -> None:
        self._forbidden.append(Rule(rule, self.genes).text)

    def comparison(self, name: str, sign: str, value: Any) -> str:
        """A rule. With the sign "in", the value is a list."""
        gene = self._gene(name)
        if sign == "in":
            return f"{self.term(name)} in {[_value(gene, each) for each in value]!r}"
        if sign not in _ORDERS or isinstance(gene, Real):
            return f"{self.term(name)} {sign} {_value(gene, value)!r}"
        if not isinstance(gene, Ordinal):
            raise InputError(f"{name} is categorical, so it cannot be compared with {sign}")
        rank = gene.choices.index(_value(gene, value))
        chosen = [each for at, each in enumerate(gene.choices) if _ORDERS[sign](at, rank)]
        return self.comparison(name, "in", chosen)

    def term(self, name: str) -> str:
        self._gene(name)
        return f"`{name}`"

    def space(self) -> Space:
        if not self.genes:
            raise InputError("defines no parameter")
        conditions = {child: joined("and", rules) for child, rules in self._conditions.items()}
        return Space(self.genes, conditions=conditions, forbidden=self._forbidden)

    def _gene(self, name: str) -> Parameter:
        if name not in self.genes:
            raise unknown("parameter", name, self.genes)
        return self.genes[name]


def joined(connective: str, rules: Iterable[str]) -> str:
    first, *others = rules
    return f" {connective} ".join(f"({rule})" for rule in [first, *others]) if others else first


def number(text: Any) -> float:
    try:
        return int(text) if str(text).lstrip("+-").isdigit() else float(text)
    except ValueError:
        raise InputError(f"{text!r} is not a number") from None


def _value(gene: Parameter, value: Any) -> Any:
    return number(value) if isinstance(gene, Real) else gene.check(value)
