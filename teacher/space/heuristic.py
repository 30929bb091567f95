"""The values that steer one run of a solver."""

import json
from functools import cached_property
from typing import Any, NoReturn

from teacher.formula import Expression


class Heuristic(dict[str, Any]):
    """A read-only mapping of plain values and formulas. An inactive parameter is absent."""

    # It is a dict because a search in a large space looks up thousands of values for each run.
    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("a heuristic is read-only; space.heuristic(changes) makes another")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Heuristic, (dict(self),)

    def __repr__(self) -> str:
        return f"Heuristic({self.plain()})"

    @property
    def formulas(self) -> dict[str, Expression]:
        """Its active formulas, by gene."""
        return {name: v for name, v in self.items() if isinstance(v, Expression)}

    @cached_property
    def nodes(self) -> int:
        """The variables, constants and operators in all of its formulas."""
        return sum(expression.size for expression in self.formulas.values())

    def plain(self) -> dict[str, Any]:
        """The same with each formula as its text."""
        return {name: str(v) if isinstance(v, Expression) else v for name, v in self.items()}

    def json(self) -> str:
        """`plain` as JSON, which `Space.heuristic` takes back once it is parsed."""
        return json.dumps(self.plain())
