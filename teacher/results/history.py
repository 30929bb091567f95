"""The table of runs: a study's results in memory, arranged for comparing candidates."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np

from teacher.outcome import SEVERITY, Cause, Result, best_result
from teacher.stats.bounds import Bound, Measured, Measurements, measured
from teacher.stats.comparison import Sample
from teacher.stats.costs import CENSORED, FINISHED, NOT_RUN, UNSOLVED, ordered_costs
from teacher.storage.database import EVERY, Database
from teacher.storage.records import BASELINE, Batch, Block, Candidate, Setup

Cell = tuple[float, int, float, float]  # a run's cost, severity, cap and seconds
_MISSING: Cell = (math.nan, NOT_RUN, math.inf, 0.0)
_RECENT = 100
_EARLIER_CASES = 2**40  # where the numbers of an earlier study's cases begin


class History:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.candidates: list[Candidate] = []
        self.batches: list[Batch] = []
        # Each watched run's subdomain, and the inputs to its formulas.
        self.samples: list[tuple[int, Mapping[str, Any]]] = []
        self.rejected: set[int] = set()  # candidates that the solver has ruled out
        self.calls = 0  # of the solver
        self.runs = 0  # in which the `best_of` calls on one case count as one
        self.failures = 0  # runs that gave no result
        self.effort = self.most_effort = 0.0  # of all calls, and of the dearest
        self._recent_efforts = {who: deque[float](maxlen=_RECENT) for who in (True, False)}
        self._sign = -1.0 if setup.maximize else 1.0
        self._cells: dict[tuple[int, int], dict[int, Cell]] = defaultdict(dict)
        self._begun: dict[tuple[int, int, int], list[Result]] = defaultdict(list)
        self._measures: dict[tuple[int, int], dict[int, dict]] = defaultdict(dict)  # if bounded
        self._earlier: list[Block] = []

    @classmethod
    def load(cls, database: Database, setup: Setup, ids: range = EVERY) -> Self:
        history = cls(setup)
        history.candidates = list(database.candidates(setup).values())
        history.batches = database.batches()
        for subdomain, candidates, cells in database.document("earlier") or ():
            history.add_earlier(subdomain, candidates, cells)
        for _, candidate, subdomain, case, cap, result in database.results(
            ids, setup.needs_measures
        ):
            history.add(candidate, subdomain, case, result, cap)
        return history

    def add(
        self, candidate: int, subdomain: int, case: int, result: Result, cap: float = math.inf
    ) -> None:
        self.calls += 1
        if result.effort is not None:
            self.effort += result.effort
            self.most_effort = max(self.most_effort, result.effort)
            self._recent_efforts[candidate == BASELINE].append(result.effort)
        if result.inputs:
            self.samples.append((subdomain, result.inputs))
        if result.cause == Cause.REJECTED:
            self.rejected.add(candidate)
        if result.cause == Cause.CAPPED and case < 0:
            return  # the effort ran out, which says nothing of the candidate
        if self.setup.best_of > 1:
            cell = candidate, subdomain, case
            self._begun[cell].append(result)
            if len(self._begun[cell]) < self.setup.best_of:
                return
            result = best_result(self._begun.pop(cell), self.setup.maximize)
        cost = math.nan if result.value is None else self._sign * result.value
        severity = SEVERITY[result.status]  # type: ignore[index]
        self._cells[subdomain, case][candidate] = cost, severity, cap, result.seconds
        if self.setup.needs_measures and result.measures and severity <= CENSORED:
            self._measures[candidate, subdomain][case] = result.measures
        self.runs += 1
        self.failures += severity >= UNSOLVED

    def add_earlier(self, subdomain: int, candidates: list[int], cells: list[list[Cell]]) -> None:
        """A block of another study. The model learns from it, and nothing is judged by it."""
        first = self._earlier[-1].cases[-1] + 1 if self._earlier else _EARLIER_CASES
        cases = list(range(first, first + len(cells[0])))
        self._earlier.append(Block(subdomain, candidates, cases))
        for candidate, row in zip(candidates, cells, strict=True):
            for case, cell in zip(cases, row, strict=True):
                self._cells[subdomain, case][candidate] = cell

    def credit(self, policy: int, member: int, subdomain: int, case: int, extra: float) -> None:
        """Count a member's run as a policy's too, at an extra cost. A policy's id is below 0."""
        if cell := self._cells[subdomain, case].get(member):
            self._cells[subdomain, case][policy] = (cell[0] + extra, *cell[1:])
        if measures := self._measures[member, subdomain].get(case):
            self._measures[policy, subdomain][case] = measures

    def usual_effort(self, with_baseline: bool = False) -> float:
        """The mean of the latest calls of other candidates, or of those and the baseline alike."""
        baselines, others = (self._recent_efforts[who] for who in (True, False))
        kinds = [baselines, others] if with_baseline or not others else [others]
        means = [sum(efforts) / len(efforts) for efforts in kinds if efforts]
        return sum(means) / len(means) if means else self.setup.cutoff or 0.0

    def has(self, candidate: int, subdomain: int, case: int, cap: float = math.inf) -> bool:
        """Whether a run with this cap would tell nothing new."""
        _, severity, old_cap, _ = self._cells[subdomain, case].get(candidate, _MISSING)
        return severity != NOT_RUN and not (severity == CENSORED and old_cap < cap)

    def cells(self, block: Block) -> np.ndarray:
        """A `Cell` for each candidate and case. A cost is the value, negated if maximized."""
        columns = [self._cells[block.subdomain, case] for case in block.cases]
        cells = [column.get(c, _MISSING) for c in block.candidates for column in columns]
        flat = np.fromiter(chain.from_iterable(cells), float, 4 * len(cells))  # `array` is slower
        return flat.reshape(len(block.candidates), len(block.cases), 4)

    def table(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """Their costs and their severities."""
        cells = self.cells(block)
        return cells[..., 0], cells[..., 1]

    def costs(self, block: Block, objective: str | None = None) -> np.ndarray:
        """Comparable costs, lower being better, and NaN where a run was not made.

        They are in the first objective, unless another of a front's is named.
        """
        if objective not in (None, self.setup.objective):
            values, severity = self.measure(block, str(objective)), self.table(block)[1]
            severity = np.where(severity == CENSORED, FINISHED, severity)  # it is the first that is
            is_missing = np.isnan(values) & (severity == FINISHED)
            return ordered_costs(values, np.where(is_missing, UNSOLVED, severity))
        timeout = (self.setup.cutoff or 0) * (self.setup.penalty or 0)
        return ordered_costs(*self.table(block), timeout)

    def sample(self, block: Block, objective: str | None = None) -> Sample:
        """The costs, with what a test must know of the cases and the subdomain."""
        weight = self.setup.subdomains[block.subdomain].weight
        return Sample(
            self.costs(block, objective), self.units(block), weight, self._population(block)
        )

    def measure(self, block: Block, name: str) -> np.ndarray:
        """A bounded measure: a row for each candidate, and NaN where a run gave no result."""
        rows = (self._measures[candidate, block.subdomain] for candidate in block.candidates)
        values = [row.get(case, {}).get(name) for row in rows for case in block.cases]
        return np.array(values, float).reshape(len(block.candidates), len(block.cases))

    def measurements(self, candidate: int, subdomains: Iterable[int]) -> Measurements:
        """The bounded measures on all the learning cases that it has shared with the baseline."""
        cases = {s: sorted(c for c in self._measures[candidate, s] if c >= 0) for s in subdomains}
        return self.measurements_on([Block(s, [BASELINE, candidate], cases[s]) for s in cases])

    def measurements_on(
        self, blocks: Sequence[Block], bounds: list[Bound] | None = None
    ) -> Measurements:
        """The same for blocks of two candidates, the baseline first, and perhaps other bounds."""

        def of(block: Block, name: str) -> Measured:
            base, new = self.measure(block, name)
            is_exact = len(block.cases) >= self._population(block)
            return measured(base, new, self.units(block), is_exact)

        return {
            bound: {self.setup.subdomains[b.subdomain].name: of(b, bound.measure) for b in blocks}
            for bound in (self.setup.bounds if bounds is None else bounds)
        }

    def lone_failures(self, blocks: Iterable[Block]) -> tuple[int, int]:
        """For blocks of two candidates, each one's cases with no result where the other has one."""
        severity = np.hstack([np.empty((2, 0)), *(self.table(block)[1] for block in blocks)])
        first, second = severity[:, (severity != NOT_RUN).all(axis=0)] >= UNSOLVED
        return int((first & ~second).sum()), int((second & ~first).sum())

    def blocks_of(self, round_number: int | None, step: str) -> list[Block]:
        """As that step decided them, in their order: in one round, or with None in all."""
        batches = (b for b in self.batches if b.step == step and round_number in (None, b.round))
        return [block for batch in batches for block in batch.blocks]

    def latest_blocks(self) -> Iterator[Block]:
        """All that may be learned from, so none of validation's. The latest batch comes first."""
        batches = (batch for batch in reversed(self.batches) if batch.step != "validate")
        yield from (block for batch in batches for block in batch.blocks)
        yield from self._earlier

    def step_blocks(
        self, round_number: int | None, step: str, candidates: list[int], subdomains: Iterable[int]
    ) -> list[Block]:
        """For each subdomain, the given candidates on all the cases that a step has used."""
        cases: dict[int, dict[int, None]] = defaultdict(dict)
        for block in self.blocks_of(round_number, step):
            cases[block.subdomain] |= dict.fromkeys(block.cases)
        return [Block(subdomain, candidates, list(cases[subdomain])) for subdomain in subdomains]

    def validated(self, candidates: list[int]) -> list[Block]:
        """For each subdomain, the validation cases of any round that all of them have run."""
        blocks = self.step_blocks(None, "validate", candidates, range(len(self.setup.subdomains)))
        return list(map(self.complete, blocks))

    def complete(self, block: Block) -> Block:
        """The block on those of its cases that all of its candidates have run."""
        field = set(block.candidates)
        cases = [c for c in block.cases if field <= self._cells[block.subdomain, c].keys()]
        return block._replace(cases=cases)

    def units(self, block: Block) -> np.ndarray:
        """A label for each case. Cases with one label are one observation."""
        return np.array(list(map(self.setup.cases[block.subdomain].unit, block.cases)), int)

    def _population(self, block: Block) -> float:
        """Learning cases may stand for all there are only if there is but one."""
        cases = self.setup.cases[block.subdomain]
        return cases.population if cases.size == 1 or max(block.cases, default=0) < 0 else math.inf
