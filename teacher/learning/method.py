"""What a method of learning must provide."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any

from teacher.archive.records import Block, Setup
from teacher.learning.allowance import Shares
from teacher.learning.bounding import within_bounds
from teacher.learning.search import Search


@dataclass(frozen=True)
class Method(ABC):
    """Steps 1 to 3. Each is called again and again with the runs that it may still spend.

    It returns the next batch, or nothing when it is done. Whatever it must remember goes into
    `search.progress`, which is stored with each batch, so a study can resume between any two calls.
    """

    @abstractmethod
    def shares(self, search: Search) -> Shares: ...

    @abstractmethod
    def evolve(self, search: Search, runs: int) -> list[Block]: ...

    @abstractmethod
    def verify(self, search: Search, runs: int) -> list[Block]:
        """Leave each subdomain's best candidates in `search.round.verified`."""

    @abstractmethod
    def generalize(self, search: Search, runs: int) -> list[Block]:
        """Leave `search.round.pool` and `search.round.pick`."""

    def own_budget(self, setup: Setup) -> int | None:
        """The runs that the method prescribes when the caller gives no limit."""
        return None

    def plain(self) -> dict[str, Any]:
        return {"name": type(self).__name__.lower(), **asdict(self)}


def race_blocks(search: Search, candidates: list[int], subdomains: list[int]) -> list[Block]:
    """The candidates on every case that the current step has used."""
    return search.history.step_blocks(
        search.round.number, search.round.step, candidates, subdomains
    )


def reliable(search: Search, candidates: list[int]) -> list[int]:
    """Of candidates led by the baseline, those that keep the bounds and fail no more than it."""
    pool = list(dict.fromkeys([*candidates, *search.round.pool]))
    failures = search.history.failure_rates(race_blocks(search, pool, search.picking))
    sound = [c for c, rate in zip(pool, failures, strict=True) if rate <= failures[0]]
    return within_bounds(search, [c for c in sound if c in candidates], search.picking, sound)
