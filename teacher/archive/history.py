"""A study's results in memory, arranged for comparing candidates."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from teacher.archive.records import Batch, Block, Candidate, Setup
from teacher.outcome import SEVERITY
from teacher.stats.costs import FAILED, NOT_RUN, ordered_costs
from teacher.stats.grouping import Sample

_MISSING = (math.nan, NOT_RUN)


class History:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.candidates: list[Candidate] = []
        self.batches: list[Batch] = []
        self.runs = 0
        self._sign = -1.0 if setup.maximize else 1.0
        self._cells: list[dict[int, dict[int, tuple[float, int]]]] = [
            defaultdict(dict) for _ in setup.subdomains
        ]

    def add(
        self, candidate: int, subdomain: int, case: int, status: str, value: float | None
    ) -> None:
        cost = math.nan if value is None else self._sign * value
        self._cells[subdomain][case][candidate] = cost, SEVERITY[status]  # type: ignore[index]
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
        units = np.array(list(map(self.setup.cases[block.subdomain].unit, block.cases)), int)
        return Sample(self.costs(block), units, self.setup.subdomains[block.subdomain].weight)

    def failure_rates(self, blocks: Iterable[Block]) -> np.ndarray:
        """For blocks of the same candidates, each one's share of failed runs."""
        severity = np.hstack([self.table(block)[1] for block in blocks])
        return (severity == FAILED).sum(axis=1) / np.maximum((severity != NOT_RUN).sum(axis=1), 1)

    def step_blocks(
        self, round_number: int, step: str, candidates: list[int], subdomains: Sequence[int]
    ) -> list[Block]:
        """For each subdomain, the given candidates on all the cases that a step has used."""
        cases: dict[int, dict[int, None]] = defaultdict(dict)
        for batch in self.batches:
            if (batch.round, batch.step) == (round_number, step):
                for block in batch.blocks:
                    cases[block.subdomain] |= dict.fromkeys(block.cases)
        return [Block(subdomain, candidates, list(cases[subdomain])) for subdomain in subdomains]
