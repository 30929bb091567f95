"""The records of a study. Each turns into JSON or a row, and back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from teacher.evaluation.cases import Cases
from teacher.space import Heuristic, Space
from teacher.stats.bounds import Bound

BASELINE = 0  # the first candidate of every study


class SubdomainRecord(NamedTuple):
    name: str
    role: str
    weight: float
    key: int
    held_back: int
    instances: list[str] | None  # their names, or None for a generator
    digests: list[str] | None


@dataclass
class Setup:
    """What a study is. It never changes, and a different one cannot resume the study."""

    problem: str
    genes: dict[str, Any]
    subdomains: list[SubdomainRecord]
    maximize: bool
    objective: str | None
    is_seeded: bool
    seed: int
    validation: float
    method: dict[str, Any]
    width: int
    start: list[dict[str, Any]]
    bounds: list[Bound] = field(default_factory=list)
    best_of: int = 1
    program: dict[str, str] = field(default_factory=dict)  # a digest of each of its settings
    capping: float = 0.0

    def __post_init__(self) -> None:
        self.subdomains = [SubdomainRecord(*fields) for fields in self.subdomains]
        self.bounds = [Bound(*fields) for fields in self.bounds]

    @cached_property
    def space(self) -> Space:
        return Space.from_plain(self.genes)

    @cached_property
    def cases(self) -> list[Cases]:
        return [
            Cases(s.key, len(s.instances) if s.instances else None, s.held_back, self.is_seeded)
            for s in self.subdomains
        ]

    @cached_property
    def learning(self) -> list[int]:
        """The subdomains that have a population."""
        return [index for index, s in enumerate(self.subdomains) if s.role == "learn"]

    @cached_property
    def picking(self) -> list[int]:
        """Those that take part in choosing the pick."""
        return [index for index, s in enumerate(self.subdomains) if s.role != "test"]

    def weights(self, subdomains: list[int]) -> list[float]:
        return [self.subdomains[index].weight for index in subdomains]


class Candidate(NamedTuple):
    """A heuristic that the study has run, and where it came from."""

    heuristic: Heuristic
    origin: str  # baseline, start, rival, random, offspring, centre or simplified
    parents: tuple[int, ...] = ()


class Block(NamedTuple):
    """Rivals that meet the same cases of one subdomain."""

    subdomain: int
    candidates: list[int]
    cases: list[int]

    @property
    def runs(self) -> int:
        return len(self.candidates) * len(self.cases)


class Batch(NamedTuple):
    """Runs that were decided together, and may be made in any order."""

    id: int
    round: int
    step: str
    first_run: int
    blocks: list[Block]


@dataclass
class Round:
    """One pass through the four steps. A larger budget or more seconds add another.

    Here and in all of learning, a heuristic's `best_of` runs on one case count as one.
    """

    number: int
    budget: int | None  # for the whole study up to the end of this round
    seconds: float | None
    runs_before: int = 0
    seconds_before: float = 0.0
    step: str = "survey"
    stage: int = 0  # batches so far in this step
    verified: dict[str, list[int]] = field(default_factory=dict)  # by subdomain, the best first
    pool: list[int] = field(default_factory=list)
    finalists: list[int] = field(default_factory=list)
    rivals: dict[str, int] = field(default_factory=dict)
    pick: int = BASELINE  # until generalization ends, the leader so far


@dataclass
class Progress:
    """All that is needed, beside the candidates and runs, to decide the next batch."""

    round: Round
    learning_cases_used: list[int]
    validation_cases_used: list[int]
    populations: dict[str, list[int]] = field(default_factory=dict)
    model: list[float] = field(default_factory=list)  # the guided method's fitted settings
    bound_models: dict[str, list[float]] = field(default_factory=dict)  # and each bound's
    seconds_spent: float = 0.0
    runs_a_second: float = 0.0
    runs_abandoned: int = 0  # at most this many were started and then killed by the clock

    def __post_init__(self) -> None:
        if isinstance(self.round, dict):
            self.round = Round(**self.round)
