"""New runs of given heuristics, kept apart from any study."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from teacher.errors import SolverError, whole
from teacher.evaluation.cases import Cases, interleaved, restart_seeds
from teacher.evaluation.job import Task
from teacher.evaluation.workers import Workers
from teacher.outcome import Result
from teacher.results.history import History
from teacher.search.conclusion import evidence_for
from teacher.space import Heuristic
from teacher.stats.comparison import Sample
from teacher.stats.verdict import Evidence
from teacher.storage.records import Block, Setup

_FIRST_FRESH = 2**28


class Case(NamedTuple):
    instance: int
    seed: int
    unit: int


Plan = Mapping[int, Sequence[Case]]  # by subdomain


def numbered(cases: Cases, numbers: Iterable[int]) -> list[Case]:
    def unit(number: int) -> int:
        if cases.labels and not cases.is_seeded:  # a new seed is no new evidence
            return cases.labels[cases.instance(number)]
        return cases.unit(number)

    return [Case(cases.instance(n), cases.seed(n), unit(n)) for n in numbers]


def fresh_cases(setup: Setup, subdomain: int, count: int, seed: int) -> list[Case]:
    """Cases like validation's: new or held-back instances, or else new seeds, or else all."""
    cases = setup.cases[subdomain]
    if (population := _population(setup, subdomain)) < math.inf:
        count = int(population)
    # Far past any case that validation will reach, also if the study is extended.
    start = _FIRST_FRESH + whole("seed", seed, least=0) * count
    return numbered(cases, cases.validation(start, count))


class Trials(History):
    """The runs of one comparison. A case's number is its place in the plan."""

    def __init__(self, setup: Setup, rivals: Iterable[Heuristic], plan: Plan) -> None:
        super().__init__(setup)
        self.plan = plan
        self.results: dict[tuple[Heuristic, int], list[Result]] = defaultdict(list)
        self.ids = {rival: number for number, rival in enumerate(dict.fromkeys(rivals))}

    def record(self, rival: Heuristic, subdomain: int, result: Result) -> None:
        """Its next result in the subdomain."""
        own = self.results[rival, subdomain]
        self.add(self.ids[rival], subdomain, len(own) // self.setup.best_of, result)
        own.append(result)

    def compared(self, rivals: Sequence[Heuristic]) -> list[Sample]:
        """For each subdomain of the plan, comparable costs with a row for each of the rivals."""
        return [self.sample(self.block(subdomain, rivals)) for subdomain in self.plan]

    def evidence(self, base: Heuristic, new: Heuristic, subdomains: Iterable[int] = ()) -> Evidence:
        return evidence_for(self, [self.block(s, [base, new]) for s in subdomains or self.plan])

    def block(self, subdomain: int, rivals: Sequence[Heuristic]) -> Block:
        cases = list(range(len(self.plan[subdomain])))
        return Block(subdomain, [self.ids[rival] for rival in rivals], cases)

    def units(self, block: Block) -> np.ndarray:
        return np.array([self.plan[block.subdomain][case].unit for case in block.cases], int)

    def _population(self, block: Block) -> float:
        return _population(self.setup, block.subdomain)


class Runner:
    """Runs all rivals of a comparison together. Only a result that repeats is used again."""

    def __init__(self, setup: Setup, workers: Workers) -> None:
        self.setup, self.runs, self._workers = setup, 0, workers
        self._known: dict[tuple[Heuristic, int, int, int], Result] = {}

    def run(self, rivals: Iterable[Heuristic], plan: Plan) -> Trials:
        trials = Trials(self.setup, rivals, plan)
        if self.setup.is_timed:
            self._known.clear()
        orders = interleaved(list(trials.ids), (self.setup.seed, self.runs))
        runs = [
            (rival, subdomain, case.instance, seed)
            for subdomain, cases in plan.items()
            for case in cases
            for seed in restart_seeds(case.seed, self.setup.best_of)
            for rival in next(orders)
        ]
        new = [run for run in runs if run not in self._known]
        results = self._workers.results([Task(number, *run) for number, run in enumerate(new)])
        self._known.update(zip(new, results, strict=True))
        self.runs += len(new)
        if new and all(result.status == "failed" for result in self._known.values()):
            raise SolverError(f"every run failed. The last:\n{results[-1].error}")
        for run in runs:
            trials.record(*run[:2], self._known[run])
        return trials


def _population(setup: Setup, subdomain: int) -> float:
    """Without validation a list may be long, and stands for other instances like its own."""
    cases = setup.cases[subdomain]
    return cases.population if setup.validation != 0 or cases.size == 1 else math.inf
