"""A study as a method sees it when it decides a batch."""

from collections import ChainMap
from collections.abc import Hashable, Iterable
from copy import deepcopy

from teacher.search.catalogue import Catalogue
from teacher.space import Heuristic
from teacher.storage.records import BASELINE, Candidate, Progress

NARROW = 8  # up to so many workers, one plan serves all


class View:
    """Nothing that is done with it changes the study.

    `enter` and `next_cases` only give out numbers, which the engine takes over with the batch.

    Attributes
    ----------
    history
        The runs that the search may see. Blocks that are still running have gaps.
    pending
        The candidate of each run that is decided and not yet seen.
    total
        About how many runs this round has in all, by whichever limit is the tightest.
    width
        The workers to keep busy.
    """

    def __init__(
        self, catalogue: Catalogue, progress: Progress, pending: list[int], total: float, width: int
    ) -> None:
        catalogue.update()
        self.catalogue, self.history = catalogue, catalogue.history
        self.pending, self.total, self.width = pending, total, width
        self.setup, self.space = self.history.setup, self.history.setup.space
        self.learning, self.picking = self.setup.learning, self.setup.picking
        self.round, self.conclusion = deepcopy(progress.round), deepcopy(progress.conclusion)
        self.step = self.round.step
        self.candidates = self.history.candidates[:]
        self.learning_cases_used = progress.learning_cases_used[:]
        self.validation_cases_used = progress.validation_cases_used[:]
        self._ids = ChainMap[Hashable, int]({}, catalogue.ids)

    def next_cases(self, subdomain: int, count: int) -> list[int]:
        """Cases that are new, for as long as the subdomain has any."""
        cases, is_fresh = self.setup.cases[subdomain], self.step == "validate"
        used = self.validation_cases_used if is_fresh else self.learning_cases_used
        taken = (cases.validation if is_fresh else cases.learning)(used[subdomain], count)
        used[subdomain] += len(taken)
        return taken

    def heuristic(self, candidate: int) -> Heuristic:
        """That of the candidate with this id."""
        return self.candidates[candidate].heuristic

    def heuristics(self, candidates: Iterable[int]) -> list[Heuristic]:
        """Those of the candidates with these ids, in their order."""
        return [self.candidates[candidate].heuristic for candidate in candidates]

    def starters(self) -> list[int]:
        """The baseline and the heuristics to start from; of those that behave alike, the first."""
        first: dict[Hashable, int] = {}
        for number in range(BASELINE + 1 + len(self.setup.start)):
            first.setdefault(self.catalogue.identity(self.heuristic(number)), number)
        return list(first.values())

    def enter(self, candidate: Candidate) -> int:
        """The id of the known candidate that behaves as this one does, or else a new id."""
        known = self._ids.get(self.catalogue.identity(candidate.heuristic))
        return self._add(candidate) if known is None else known

    def novel(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Those that behave unlike any known one and unlike each other; of twins, the shorter."""
        found: dict[Hashable, Candidate] = {}
        for candidate in candidates:
            identity = self.catalogue.identity(candidate.heuristic)
            twin = found.get(identity)
            if identity not in self._ids and (
                not twin or candidate.heuristic.nodes < twin.heuristic.nodes
            ):
                found[identity] = candidate
        return list(found.values())

    def simplified(self, candidate: int) -> int:
        """The candidate with its formulas simplified: the form that is verified and printed."""
        heuristic, origin, _ = self.candidates[candidate]
        if not self.space.formulas or origin in ("baseline", "start", "simplified"):
            return candidate
        behaviours = self.catalogue.behaviours
        shorter = {n: behaviours[n].simplified(f) for n, f in heuristic.formulas.items()}
        simple = Heuristic({**heuristic, **shorter})
        twin = self._ids[self.catalogue.identity(simple)]
        is_as_simple = self.heuristic(twin).nodes < simple.nodes + (twin != candidate)
        if is_as_simple or self.heuristic(twin) == simple:
            return twin
        return self._add(Candidate(simple, "simplified", (candidate,)))

    def _add(self, candidate: Candidate) -> int:
        self._ids[self.catalogue.identity(candidate.heuristic)] = len(self.candidates)
        self.candidates.append(candidate)
        return len(self.candidates) - 1
