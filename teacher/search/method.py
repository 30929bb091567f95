"""What a method of learning must provide."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any

from teacher.engine.allowance import Shares
from teacher.search.view import Search
from teacher.storage.records import Block, Setup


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
