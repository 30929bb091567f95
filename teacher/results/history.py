"""A study's results in memory, arranged for comparing candidates."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from teacher.outcome import SEVERITY, Result, best_result
from teacher.stats.bounds import Measured, Measurements, measured
from teacher.stats.costs import CENSORED, FAILED, NOT_RUN, ordered_costs
from teacher.stats.grouping import Sample
from teacher.storage.records import BASELINE, Batch, Block, Candidate, Setup

_MISSING = (math.nan, NOT_RUN)


class History:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.candidates: list[Candidate] = []
        self.batches: list[Batch] = []
        self.calls = 0  # of the solver
        self.runs = 0  # in which the `best_of` calls on one case count as one
        self._sign = -1.0 if setup.maximize else 1.0
        self._cells: list[dict[int, dict[int, tuple[float, int]]]] = [
            defaultdict(dict) for _ in setup.subdomains
        ]
        self._begun: dict[tuple[int, int, int], list[Result]] = defaultdict(list)
        self._measures: dict[tuple[int, int], dict[int, dict]] = defaultdict(dict)  # if bounded

    def add(self, candidate: int, subdomain: int, case: int, result: Result) -> None:
        self.calls += 1
        if self.setup.best_of > 1:
            cell = candidate, subdomain, case
            self._begun[cell].append(result)
            if len(self._begun[cell]) < self.setup.best_of:
                return
            result = best_result(self._begun.pop(cell), self.setup.maximize)
        cost = math.nan if result.value is None else self._sign * result.value
        severity = SEVERITY[result.status]  # type: ignore[index]
        self._cells[subdomain][case][candidate] = cost, severity
        if self.setup.bounds and result.measures and severity <= CENSORED:
            self._measures[candidate, subdomain][case] = result.measures
        self.runs += 1

    def has(self, candidate: int, subdomain: int, case: int) -> bool:
        return candidate in self._cells[subdomain][case]

    def table(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """Values, negated if they are maximized, and severities: a row for each candidate."""
        columns = [self._cells[block.subdomain][case] for case in block.cases]
        cells = [column.get(c, _MISSING) for c in block.candidates for column in columns]
        table = np.array(cells, float).reshape(len(block.candidates), len(block.cases), 2)
        return table[..., 0], table[..., 1]

    def costs(self, block: Block) -> np.ndarray:
        """Comparable costs, lower being better, and NaN where a run was not made."""
        return ordered_costs(*self.table(block))

    def sample(self, block: Block) -> Sample:
        """The costs, with what a test must know of the cases and the subdomain."""
        weight = self.setup.subdomains[block.subdomain].weight
        return Sample(self.costs(block), self.units(block), weight)

    def measure(self, block: Block, name: str) -> np.ndarray:
        """A bounded measure: a row for each candidate, and NaN where a run gave no result."""
        rows = (self._measures[candidate, block.subdomain] for candidate in block.candidates)
        values = [row[case][name] if case in row else None for row in rows for case in block.cases]
        return np.array(values, float).reshape(len(block.candidates), len(block.cases))

    def measurements(self, candidate: int, subdomains: Iterable[int]) -> Measurements:
        """The bounded measures on all the learning cases that it has shared with the baseline."""
        cases = {s: sorted(c for c in self._measures[candidate, s] if c >= 0) for s in subdomains}
        return self.measurements_on([Block(s, [BASELINE, candidate], cases[s]) for s in cases])

    def measurements_on(self, blocks: Sequence[Block]) -> Measurements:
        """The same for blocks of two candidates, the baseline first."""

        def of(block: Block, name: str) -> Measured:
            base, new = self.measure(block, name)
            is_exact = self.setup.cases[block.subdomain].is_single
            return measured(base, new, self.units(block), is_exact)

        return {
            bound: {self.setup.subdomains[b.subdomain].name: of(b, bound.measure) for b in blocks}
            for bound in self.setup.bounds
        }

    def failure_rates(self, blocks: Iterable[Block]) -> np.ndarray:
        """For blocks of the same candidates, each one's share of failed runs."""
        severity = np.hstack([self.table(block)[1] for block in blocks])
        return (severity == FAILED).sum(axis=1) / np.maximum((severity != NOT_RUN).sum(axis=1), 1)

    def blocks_of(self, round_number: int, step: str) -> list[Block]:
        """As that step decided them, in their order."""
        batches = (b for b in self.batches if (b.round, b.step) == (round_number, step))
        return [block for batch in batches for block in batch.blocks]

    def latest_blocks(self) -> Iterator[Block]:
        """All that may be learned from, so none of validation's. The latest batch comes first."""
        batches = (batch for batch in reversed(self.batches) if batch.step != "validate")
        return (block for batch in batches for block in batch.blocks)

    def latest_evolved(self, subdomain: int) -> Iterator[Block]:
        """Of those, evolution's in one subdomain."""
        batches = (batch for batch in reversed(self.batches) if batch.step == "evolve")
        return (b for batch in batches for b in batch.blocks if b.subdomain == subdomain)

    def step_blocks(
        self, round_number: int, step: str, candidates: list[int], subdomains: Sequence[int]
    ) -> list[Block]:
        """For each subdomain, the given candidates on all the cases that a step has used."""
        cases: dict[int, dict[int, None]] = defaultdict(dict)
        for block in self.blocks_of(round_number, step):
            cases[block.subdomain] |= dict.fromkeys(block.cases)
        return [Block(subdomain, candidates, list(cases[subdomain])) for subdomain in subdomains]

    def units(self, block: Block) -> np.ndarray:
        """A label for each case. Cases with one label are one observation."""
        return np.array(list(map(self.setup.cases[block.subdomain].unit, block.cases)), int)
