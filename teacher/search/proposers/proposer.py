"""What the guided method asks of a source of candidates."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from teacher.errors import InputError, unknown
from teacher.search.view import View
from teacher.space import Heuristic
from teacher.storage.records import Candidate

Slopes = Callable[[Heuristic], dict[str, np.ndarray]]


class Parents(list[Heuristic]):
    """A population, the best first. It also has the `space`, and each member's number in `ids`."""

    def __init__(self, view: View, ids: list[int], slopes: Slopes | None = None) -> None:
        super().__init__(view.heuristics(ids))
        self.ids, self.space, self.behaviours = ids, view.space, view.catalogue.behaviours
        self.slopes = slopes or (lambda _: {n: b.no_slope for n, b in self.behaviours.items()})


class Proposer(Protocol):
    """A source of candidates."""

    def propose(
        self, parents: Parents, count: int, rng: np.random.Generator
    ) -> Iterable[Mapping[str, Any] | Candidate]:
        """About `count` heuristics, as changes to the defaults. The model chooses which to run."""


def proposals(
    proposer: Proposer, parents: Parents, count: int, rng: np.random.Generator
) -> list[Candidate]:
    """Checked, and without those that are forbidden."""
    space, origin, found = parents.space, type(proposer).__name__, []
    defaults = {name: gene.default for name, gene in space.items()}
    for proposed in proposer.propose(parents, count, rng):
        if isinstance(proposed, Candidate):
            found.append(proposed)
            continue
        try:
            if not isinstance(proposed, Mapping):
                raise InputError(f"a heuristic must map names to values, not be {proposed!r}")
            if odd := proposed.keys() - space.keys():
                raise unknown("parameter", odd.pop(), space)
            changes = {name: space[name].check(value) for name, value in proposed.items()}
        except InputError as error:
            raise InputError(f"{origin}.propose: {error}") from None
        if (heuristic := space.admit(defaults | changes)) is not None:
            found.append(Candidate(heuristic, origin.lower()))
    return found
