"""What a method of learning must provide."""

from abc import ABC, abstractmethod
from dataclasses import fields, is_dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from teacher.search.validation import validate
from teacher.search.view import View
from teacher.storage.records import Block, Setup, State

Decision = tuple[list[Block], State]


class Shares(NamedTuple):
    """Of the runs for learning, those for steps 2 and 3. Evolution gets the rest."""

    verify: float
    generalize: float


class Method(ABC):
    """The steps "evolve", "verify" and "generalize". The survey and verdict are `teacher`'s."""

    overlaps: ClassVar[bool] = True  # whether it can decide while earlier runs are still going
    most_lag: ClassVar[float] = 1.0  # the share of a round that those runs may be
    validates_early: ClassVar[bool] = True  # whether idle workers may validate the race's leader
    validation: ClassVar[float | None] = None  # a fixed share for it, unless the caller gives one

    @abstractmethod
    def step(self, view: View, state: State, runs: int, rng: np.random.Generator) -> Decision:
        """The next batch of `view.step`, of at most `runs` runs, and the state to go on from.

        No blocks end the step, once `state` has what it must leave: after "verify" the specialists,
        and after "generalize" the pool and the pick. `state` is the method's own copy. It is stored
        with the batch, and nothing else may be remembered, so that a study can resume exactly.
        """

    def shares(self, view: View) -> Shares:
        """How the runs for learning are divided. It is asked before every batch."""
        return Shares(verify=0.0, generalize=0.15)

    def validate(self, view: View, state: State, runs: int) -> list[Block]:
        """The next batch on fresh cases, or none once the verdict is plain or they are used up."""
        return validate(view, state.pick, runs)

    def findings(self, view: View, state: State, best: int) -> dict[str, Any]:
        """The fields that it adds to the summary of a round that has ended with this best."""
        return {}

    def own_budget(self, setup: Setup) -> int | None:
        """The runs that the method prescribes when the caller gives no limit."""
        return None


def settings_of(part: Any) -> Any:
    """A method or one of its parts as plain data: its class's name, and a dataclass's fields."""
    if isinstance(part, int | float | str | None):
        return part
    if isinstance(part, list | tuple):
        return list(map(settings_of, part))
    own = fields(part) if is_dataclass(part) else ()
    named = {field.name: settings_of(getattr(part, field.name)) for field in own}
    return {"name": type(part).__name__.lower(), **named}
