"""The values that steer one run of a solver."""

import json
from collections.abc import Iterator, Mapping, ValuesView
from typing import Any

from teacher.formula import Expression


class Heuristic(Mapping[str, Any]):
    """A read-only mapping of plain values and formulas. An inactive parameter is absent."""

    __slots__ = ("_values",)

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def values(self) -> ValuesView[Any]:
        return self._values.values()

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return f"Heuristic({self.plain()})"

    @property
    def formulas(self) -> dict[str, Expression]:
        return {name: v for name, v in self._values.items() if isinstance(v, Expression)}

    @property
    def nodes(self) -> int:
        """The variables, constants and operators in all of its formulas."""
        return sum(expression.size for expression in self.formulas.values())

    def plain(self) -> dict[str, Any]:
        """The same with each formula as its text."""
        return {
            name: str(value) if isinstance(value, Expression) else value
            for name, value in self._values.items()
        }

    def json(self) -> str:
        return json.dumps(self.plain())
