"""The set of heuristics that a study searches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from teacher.errors import InputError, unknown
from teacher.formula import Formula
from teacher.space.constraints import Constraints
from teacher.space.genes import Categorical, Integer, Ordinal, Parameter, Real
from teacher.space.heuristic import Heuristic

_KINDS = {kind.__name__: kind for kind in (Integer, Real, Categorical, Ordinal, Formula)}


class Space(Mapping[str, Parameter | Formula]):
    """Named genes, whose defaults are the baseline.

    Parameters
    ----------
    conditions
        For a gene, when it is active: `{"q0": "kind == 'acs'"}`.
    forbidden
        Combinations that are never run: `["alpha == 0 and beta == 0"]`.

    Notes
    -----
    Backticks quote a name that Python would not take. Rules have the functions `min`, `max`,
    `abs`, `round`, `floor`, `ceil`, `trunc`, `sqrt`, `log`, `float`, and `divide(a, b)`, which is
    infinite if only `b` is 0. `active(q0)` and `holds(q0 > 0.5)` are false, rather than undefined,
    if `q0` is inactive, so `not` can turn them round.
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
        self._constraints = Constraints(
            mapping, {} if conditions is None else conditions, forbidden
        )
        self.conditions, self.forbidden = self._constraints.conditions, self._constraints.forbidden
        try:
            self.default = self.heuristic({n: gene.default for n, gene in self.parameters.items()})
        except InputError as error:
            raise InputError(f"the defaults are not allowed: {error}") from None

    def heuristic(self, changes: Mapping[str, Any] | None = None) -> Heuristic:
        """The defaults with the given changes, checked. A formula may be given as text.

        A default that the changes put outside its `at_least` or `at_most` moves to that bound.
        """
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
        self._constraints.enforce(values, given=changes or ())
        return Heuristic(values)

    def admit(self, values: dict[str, Any]) -> Heuristic | None:
        """The heuristic made of a valid value for every gene, or None if it is forbidden.

        A number outside its `at_least` or `at_most` is reflected into them.
        """
        return Heuristic(values) if self._constraints.repair(values) else None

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
        """The space that `plain` describes."""

        def gene(kind: str, **arguments: Any) -> Any:
            return _KINDS[kind](**arguments)

        genes = {name: gene(**arguments) for name, arguments in data["genes"].items()}
        return cls(genes, conditions=data["conditions"], forbidden=data["forbidden"])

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
