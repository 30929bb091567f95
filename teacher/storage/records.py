"""The records of a study. Each turns into JSON or a row, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from teacher.evaluation.cases import Cases
from teacher.space import Heuristic, Space
from teacher.stats.bounds import Bound

BASELINE = 0  # the first candidate of every study
_MEMBERS_AN_OBJECTIVE = 15  # the most in a front


class SubdomainRecord(NamedTuple):
    name: str
    role: str
    weight: float
    key: int
    held_back: int
    instances: list[str] | None  # their names, or None for a generator
    digests: list[str] | None
    order: Sequence[int] | None = None  # these two as in `Cases`
    labels: Sequence[int] | None = None
    repeats: bool = False  # whether the generator was seen to give an instance twice

    @property
    def is_fresh(self) -> bool:
        """Whether validation speaks of instances here that are new, to the search and to itself."""
        return (
            self.held_back > 0 and len(self.instances) > 1 if self.instances else not self.repeats
        )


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
    validation: float | None  # its share, or None if that follows the evidence
    method: dict[str, Any]
    width: int  # the workers that the study is planned for
    start: list[dict[str, Any]]
    bounds: list[Bound] = field(default_factory=list)
    best_of: int = 1
    program: dict[str, str] = field(default_factory=dict)  # a digest of each fixed setting
    capping: float = 0.0
    cutoff: float | None = None
    penalty: float | None = None
    min_gain: float = 0.0
    is_clock: bool = False  # whether the objective is measured time
    is_timed: bool = False  # whether runs do not repeat
    title: str | None = None
    note: str | None = None  # the caller's own words; the command line gives its command
    version: str | None = None  # of teacher, when the study began
    portfolio: int = 1  # the most heuristics that it may learn, with a rule that chooses
    trade_offs: list[str] = field(default_factory=list)  # a front's objectives after the first

    def __post_init__(self) -> None:
        self.subdomains = [SubdomainRecord(*fields) for fields in self.subdomains]
        self.bounds = [Bound(*fields) for fields in self.bounds]

    @cached_property
    def space(self) -> Space:
        return Space.from_plain(self.genes)

    @cached_property
    def cases(self) -> list[Cases]:
        sizes = (len(s.instances) if s.instances else None for s in self.subdomains)
        return [
            Cases(s.key, size, s.held_back, self.is_seeded, s.order, s.labels)
            for s, size in zip(self.subdomains, sizes, strict=True)
        ]

    @cached_property
    def learning(self) -> list[int]:
        """The subdomains that have a population."""
        return [index for index, s in enumerate(self.subdomains) if s.role == "learn"]

    @cached_property
    def picking(self) -> list[int]:
        """Those that take part in choosing the pick."""
        return [index for index, s in enumerate(self.subdomains) if s.role != "test"]

    @property
    def others_validated(self) -> int:
        """The most heuristics that join the pick and the baseline on a case of validation."""
        return _MEMBERS_AN_OBJECTIVE * len(self.objectives) or int(self.portfolio > 1)

    @property
    def objectives(self) -> list[str]:
        """Those of a front, or none."""
        return [str(self.objective), *self.trade_offs] if self.trade_offs else []

    @property
    def needs_measures(self) -> bool:
        """Whether the search reads other measures than the objective."""
        return bool(self.bounds or self.trade_offs)

    @property
    def scope(self) -> str:
        """What the verdict speaks of."""
        is_fresh = self.validation != 0 and all(s.is_fresh for s in self.subdomains)
        return "new instances" if is_fresh else "these instances"

    def weights(self, subdomains: Sequence[int]) -> list[float]:
        return [self.subdomains[index].weight for index in subdomains]


class Candidate(NamedTuple):
    """A heuristic that the study has run, and where it came from."""

    heuristic: Heuristic
    origin: str  # such as baseline, start, rival, random, offspring, centre or simplified
    parents: tuple[int, ...] = ()  # their ids


class Block(NamedTuple):
    """Rivals that meet the same cases of one subdomain."""

    subdomain: int  # its position in the problem's list
    candidates: list[int]  # their ids, as from `View.enter`
    cases: list[int]  # their numbers, as from `View.next_cases`
    caps: list[float | None] | None = None  # each candidate's, if any is below the cutoff

    @property
    def runs(self) -> int:
        """One for each candidate on each case."""
        return len(self.candidates) * len(self.cases)

    def cap(self, candidate: int) -> float:
        """The candidate's, or infinity if its runs go on to the cutoff."""
        return (self.caps and self.caps[self.candidates.index(candidate)]) or math.inf


class Batch(NamedTuple):
    """Runs that were decided together, and may be made in any order."""

    id: int
    round: int
    step: str
    first_run: int
    blocks: list[Block]
    reused: Sequence[int] = ()  # the places, in its order of runs, that earlier batches have filled


@dataclass
class State:
    """What a method has chosen so far, and all else that it must remember between two steps."""

    pick: int = BASELINE  # until generalization ends, the leader so far
    pool: list[int] = field(default_factory=list)  # what generalization chooses from
    specialists: dict[str, list[int]] = field(default_factory=dict)  # by subdomain, the best first
    memory: dict[str, Any] = field(default_factory=dict)  # its own, as JSON; kept between rounds
    members: list[int] = field(default_factory=list)  # of a portfolio or a front, so far


class Amounts(NamedTuple):
    """Of the three things that limit a study. The `best_of` runs on one case count as one."""

    runs: float = 0
    seconds: float = 0.0
    effort: float = 0.0


@dataclass
class Round:
    """One pass through the four steps. A raised limit adds another."""

    number: int
    budget: int | None  # these three are for the whole study, up to the end of this round
    seconds: float | None
    effort: float | None = None
    before: Amounts = field(default_factory=Amounts)  # what earlier rounds have spent
    step: str = "survey"
    stage: int = 0  # batches so far in this step
    reserve: float | None = None  # the share for validation, once the search has had to leave it
    rivals: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.before = Amounts(*self.before)

    @property
    def limits(self) -> Amounts:
        return Amounts(*(limit or math.inf for limit in (self.budget, self.seconds, self.effort)))


@dataclass
class Conclusion:
    """Where the last finished round left the user."""

    pick: int = BASELINE
    best: int = BASELINE
    verdict: str | None = None
    reason: str | None = None  # as in `Judgement`; or "baseline", "rejected" or "earlier_best"
    subdomains: Sequence[str] = ()  # those that the reason is about
    risk: float = 0.0  # the share of the pick's cost that rare disasters near it would add
    needed: dict[str, int] = field(default_factory=dict)  # "runs" or "instances" more, to settle it
    tests: int = 0  # the rounds that have tested a pick


@dataclass
class Progress:
    """All that is needed, beside the candidates and runs, to decide the next batch."""

    round: Round
    learning_cases_used: list[int]
    validation_cases_used: list[int]
    state: State = field(default_factory=State)
    conclusion: Conclusion = field(default_factory=Conclusion)
    first_unseen: int = 0  # the search has seen all runs before this one that will ever be made
    seconds_spent: float = 0.0
    runs_abandoned: int = 0  # at most this many were started and then given up

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Progress":
        kinds = {"round": Round, "state": State, "conclusion": Conclusion}
        return cls(**plain | {name: kind(**plain[name]) for name, kind in kinds.items()})
