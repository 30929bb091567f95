"""What every step works with: the history, the candidates, the cases and the allowance."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property

import numpy as np

from teacher.formula import Expression
from teacher.formula.watching import Decisions
from teacher.results.history import History
from teacher.search.behaviour import Behaviour
from teacher.search.proposers.genetic import Breeder
from teacher.space import Heuristic
from teacher.storage.records import BASELINE, Block, Candidate, Progress, Round

PARSIMONY = 0.015  # the score that a node of a formula must earn
_READABLE, _SURCHARGE = 9, 3  # past so many nodes, each must earn so many times that on top
_SURVEY_RUNS = 4


class Search:
    def __init__(self, history: History, progress: Progress) -> None:
        self.history, self.progress = history, progress
        self.setup, self.space = history.setup, history.setup.space
        self.learning, self.picking = self.setup.learning, self.setup.picking
        self.samples: dict[int, Mapping[str, Decisions]] = {}  # formulas' inputs, by run
        self.rng = np.random.default_rng(0)
        self._ids: dict[Hashable, int] = {}
        self._indexed = 0

    @property
    def round(self) -> Round:
        return self.progress.round

    def reseed(self) -> None:
        """Draw from what the decision is, so that a resumed study decides the same."""
        step = list(self.round.step.encode())
        self.rng = np.random.default_rng(
            [self.setup.seed, self.round.number, self.round.stage, *step]
        )

    def survey(self) -> list[Block]:
        """A few runs of the baseline, to see what its formulas are called on."""
        if self.history.batches or not self.space.formulas:
            return []
        spread = self.learning[:: -(-len(self.learning) // _SURVEY_RUNS)]
        each = _SURVEY_RUNS // len(spread)
        return [
            Block(subdomain, [BASELINE], self.next_cases(subdomain, each)) for subdomain in spread
        ]

    def next_cases(self, subdomain: int, count: int) -> list[int]:
        """Learning cases that are new, for as long as the subdomain has any."""
        used = self.progress.learning_cases_used
        cases = self.setup.cases[subdomain].learning(used[subdomain], count)
        used[subdomain] += len(cases)
        return cases

    def heuristic(self, candidate: int) -> Heuristic:
        return self.history.candidates[candidate].heuristic

    def heuristics(self, candidates: Iterable[int]) -> list[Heuristic]:
        return [self.history.candidates[candidate].heuristic for candidate in candidates]

    def starters(self) -> list[int]:
        """The baseline and the heuristics to start from, without those that repeat another."""
        given = self.history.candidates[: BASELINE + 1 + len(self.setup.start)]
        return list(dict.fromkeys([BASELINE, *map(self.enter, given[1:])]))

    def add(self, candidate: Candidate) -> int:
        self.history.candidates.append(candidate)
        return len(self.history.candidates) - 1

    def enter(self, candidate: Candidate) -> int:
        """The id of the known candidate that behaves as this one does, or else a new id."""
        known = self._known().get(self.identity(candidate.heuristic))
        return self.add(candidate) if known is None else known

    def novel(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Those that behave unlike any known one and unlike each other; of twins, the shorter."""
        known, found = self._known(), dict[Hashable, Candidate]()
        for candidate in candidates:
            identity = self.identity(candidate.heuristic)
            twin = found.get(identity)
            if identity not in known and (
                not twin or candidate.heuristic.nodes < twin.heuristic.nodes
            ):
                found[identity] = candidate
        return list(found.values())

    def simplified(self, candidate: int) -> int:
        """The candidate with its formulas simplified: the form that is verified and printed."""
        heuristic, origin, _ = self.history.candidates[candidate]
        if not self.space.formulas or origin in ("baseline", "start", "simplified"):
            return candidate
        shorter = {
            n: b.simplified(heuristic[n]) for n, b in self.behaviours.items() if n in heuristic
        }
        simple = Heuristic({**heuristic, **shorter})
        twin = self._known()[self.identity(simple)]
        if self.heuristic(twin).nodes <= simple.nodes:
            return twin
        return self.add(Candidate(simple, "simplified", (candidate,)))

    def identity(self, heuristic: Heuristic) -> Hashable:
        formulas = (
            name in heuristic and behaviour.profile(heuristic[name].tree).identity
            for name, behaviour in self.behaviours.items()
        )
        return (*map(heuristic.get, self.space.parameters), *formulas)

    @cached_property
    def behaviours(self) -> dict[str, Behaviour]:
        samples = [self.samples[run] for run in sorted(self.samples)]
        return {
            name: Behaviour(formula, [rows for sample in samples for rows in sample.get(name, [])])
            for name, formula in self.space.formulas.items()
        }

    @cached_property
    def breeder(self) -> Breeder:
        return Breeder(self.space, self.behaviours)

    def _known(self) -> dict[Hashable, int]:
        for number in range(self._indexed, len(self.history.candidates)):
            heuristic, origin, _ = self.history.candidates[number]
            if origin == "simplified":
                self._ids[self.identity(heuristic)] = number
            elif origin != "rival":
                self._ids.setdefault(self.identity(heuristic), number)
        self._indexed = len(self.history.candidates)
        return self._ids


def length_charge(heuristics: Iterable[Heuristic]) -> np.ndarray:
    """Added to scores, so that of two formulas that do as well the shorter is preferred."""
    return PARSIMONY * np.array([sum(map(_charged_nodes, h.formulas.values())) for h in heuristics])


def _charged_nodes(expression: Expression) -> int:
    """Noise grows a formula by a term at a time, so nodes past a readable size cost more."""
    readable = max(_READABLE, expression.formula.default.size)
    return expression.size + _SURCHARGE * max(0, expression.size - readable)
