"""The set of heuristics that a study searches."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from teacher.errors import InputError, is_list, unknown
from teacher.formula import Formula
from teacher.space.genes import Categorical, Integer, Ordinal, Parameter, Real
from teacher.space.heuristic import Heuristic
from teacher.space.rules import Rule

_KINDS = {kind.__name__: kind for kind in (Integer, Real, Categorical, Ordinal, Formula)}


class Space(Mapping[str, Parameter | Formula]):
    """Named genes, whose defaults are the baseline.

    Parameters
    ----------
    conditions
        For a gene, when it is active: `{"q0": "kind == 'acs'"}`.
    forbidden
        Combinations that are never run: `["alpha == 0 and beta == 0"]`.
    """

    def __init__(
        self,
        mapping: Mapping[str, Parameter | Formula],
        *,
        conditions: Mapping[str, str] | None = None,
        forbidden: Sequence[str] = (),
    ) -> None:
        self._genes = _checked_genes(mapping)
        self.parameters = {n: gene for n, gene in mapping.items() if isinstance(gene, Parameter)}
        self.formulas = {n: gene for n, gene in mapping.items() if isinstance(gene, Formula)}
        if not is_list(forbidden):
            raise InputError(f"forbidden must be a list of rules, not {forbidden!r}")
        self.forbidden = [Rule(text, self.parameters) for text in forbidden]
        self.conditions = self._ordered_conditions({} if conditions is None else conditions)
        try:
            self.default = self.heuristic()
        except InputError as error:
            raise InputError(f"the defaults are not allowed: {error}") from None

    def heuristic(self, changes: Mapping[str, Any] | None = None) -> Heuristic:
        """The defaults with the given changes, checked. A formula may be given as text."""
        if not isinstance(changes, Mapping | None):
            raise InputError(f"a heuristic must map names to values, not be {changes!r}")
        values = {name: gene.default for name, gene in self._genes.items()}
        for name, value in (changes or {}).items():
            if name not in self._genes:
                raise unknown("parameter", name, self._genes)
            try:
                values[name] = self._genes[name].check(value)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        self._drop_inactive(values)
        for rule in self.forbidden:
            if rule.holds(values):
                raise InputError(f"this combination is forbidden by {rule.text!r}")
        return Heuristic(values)

    def admit(self, values: dict[str, Any]) -> Heuristic | None:
        """The heuristic made of a valid value for every gene, or None if it is forbidden."""
        self._drop_inactive(values)
        if self.forbidden and any(rule.holds(values) for rule in self.forbidden):
            return None
        return Heuristic(values)

    def plain(self) -> dict[str, Any]:
        """Plain data that `from_plain` reads."""
        return {
            "genes": {
                name: {"kind": _kind_of(gene), **gene.arguments()}
                for name, gene in self._genes.items()
            },
            "conditions": {name: rule.text for name, rule in self.conditions.items()},
            "forbidden": [rule.text for rule in self.forbidden],
        }

    @classmethod
    def from_plain(cls, data: Mapping[str, Any]) -> "Space":
        def gene(kind: str, **arguments: Any) -> Any:
            return _KINDS[kind](**arguments)

        genes = {name: gene(**arguments) for name, arguments in data["genes"].items()}
        return cls(genes, conditions=data["conditions"], forbidden=data["forbidden"])

    def _drop_inactive(self, values: dict[str, Any]) -> None:
        for name, rule in self.conditions.items():
            if not rule.holds(values):
                del values[name]

    def _ordered_conditions(self, conditions: Mapping[str, str]) -> dict[str, Rule]:
        """Each condition after those of the parameters that it reads."""
        if not isinstance(conditions, Mapping):
            raise InputError("conditions must map each conditional gene's name to its rule")
        for name in conditions:
            if name not in self._genes:
                raise unknown("conditional parameter", name, self._genes)
        rules = {name: Rule(text, self.parameters) for name, text in conditions.items()}
        order = TopologicalSorter({name: sorted(rule.names) for name, rule in rules.items()})
        try:
            return {name: rules[name] for name in order.static_order() if name in rules}
        except CycleError as error:
            raise InputError(f"conditions form a circle: {' -> '.join(error.args[1])}") from None

    def __getitem__(self, name: str) -> Parameter | Formula:
        return self._genes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._genes)

    def __len__(self) -> int:
        return len(self._genes)

    def __repr__(self) -> str:
        return f"Space({self._genes})"


def _checked_genes(mapping: Any) -> dict[str, Parameter | Formula]:
    if not isinstance(mapping, Mapping) or not mapping:
        raise InputError('a Space needs named genes, such as {"rate": Real(0, 1, default=0.5)}')
    for name, gene in mapping.items():
        if not isinstance(name, str) or not name:
            raise InputError(f"the name of a gene must be text, not {name!r}")
        if not isinstance(gene, tuple(_KINDS.values())):
            raise InputError(f"the gene {name!r} is {gene!r}; make it one of {', '.join(_KINDS)}")
    return dict(mapping)


def _kind_of(gene: Parameter | Formula) -> str:
    return next(name for name, kind in _KINDS.items() if isinstance(gene, kind))
