"""New runs of given heuristics, kept apart from any study."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from teacher.errors import InputError, SolverError, brief, whole
from teacher.evaluation.cases import Cases, restart_seeds
from teacher.evaluation.instances import instance_digests
from teacher.evaluation.job import Job, Task, job_of
from teacher.evaluation.workers import Workers
from teacher.outcome import SEVERITY, Result, best_result
from teacher.problem import Problem, noise_of, seeds_a_case
from teacher.results.study import Study
from teacher.space import Heuristic
from teacher.stats.bounds import Measured, Measurements, bounds_of, measured
from teacher.stats.costs import ordered_costs
from teacher.stats.grouping import Sample

_FIRST_FRESH = 2**28


class Case(NamedTuple):
    instance: int
    seed: int
    unit: int


Plan = Mapping[int, Sequence[Case]]  # by subdomain


def numbered(cases: Cases, numbers: Sequence[int]) -> list[Case]:
    return [Case(cases.instance(n), cases.seed(n), cases.unit(n)) for n in numbers]


def fresh_cases(study: Study, subdomain: int, count: int, seed: int) -> list[Case]:
    """Cases that took no part in choosing: new instances, or a list's held-back ones.

    A subdomain of one instance gives new seeds, and a list with nothing held back gives none.
    """
    cases = study.setup.cases[subdomain]
    if cases.size not in (None, 1) and not cases.held_back:
        return []
    # Far past any case that validation will reach, also if the study is extended.
    start = _FIRST_FRESH + whole("seed", seed, least=0) * count
    return numbered(cases, cases.validation(start, count))


def further_cases(study: Study, subdomain: int, count: int) -> list[Case]:
    """More cases of the kind that learning used, which share no instance with fresh ones."""
    cases, used = study.setup.cases[subdomain], study.progress.learning_cases_used[subdomain]
    return numbered(cases, cases.learning(used, count))


class Trials:
    """Runs heuristics on cases, and no pair of them twice. A result is the best of `best_of`."""

    def __init__(self, job: Job, workers: Workers, best_of: int) -> None:
        self.problem, self.subdomains, self.workers = job.problem, job.subdomains, workers
        self.maximize, self._best_of = job.problem.maximize, best_of
        self._made: dict[tuple[Heuristic, int, Case], Result] = {}

    @property
    def runs(self) -> int:
        return len(self._made) * self._best_of

    def run(self, heuristics: Sequence[Heuristic], plan: Plan) -> None:
        cells = ((h, s, case) for s, cases in plan.items() for case in cases for h in heuristics)
        wanted = [cell for cell in dict.fromkeys(cells) if cell not in self._made]
        each = self._best_of
        runs = ((h, s, c.instance, x) for h, s, c in wanted for x in restart_seeds(c.seed, each))
        results = self.workers.results([Task(number, *run) for number, run in enumerate(runs)])
        for number, cell in enumerate(wanted):
            own = results[number * each : (number + 1) * each]
            self._made[cell] = own[0] if each == 1 else best_result(own, self.maximize)
        if wanted and all(result.status == "failed" for result in self._made.values()):
            raise SolverError(f"every run failed. The last:\n{self._made[wanted[-1]].error}")

    def results(self, heuristic: Heuristic, subdomain: int, cases: Sequence[Case]) -> list[Result]:
        return [self._made[heuristic, subdomain, case] for case in cases]

    def samples(self, heuristics: Sequence[Heuristic], plan: Plan) -> list[Sample]:
        """For each subdomain of the plan, comparable costs with a row for each heuristic."""
        self.run(heuristics, plan)
        return [
            self.sample(s, [self.results(heuristic, s, cases) for heuristic in heuristics], cases)
            for s, cases in plan.items()
        ]

    def sample(self, subdomain: int, table: list[list[Result]], cases: Sequence[Case]) -> Sample:
        values = np.array([[result.value for result in row] for row in table], float)
        severity = np.array([[SEVERITY[r.status] for r in row] for row in table])  # type: ignore[index]
        costs = ordered_costs(-values if self.maximize else values, severity)
        return Sample(costs, _units(cases), self.subdomains[subdomain].weight)

    def measure(
        self, heuristic: Heuristic, subdomain: int, cases: Sequence[Case], name: str
    ) -> np.ndarray:
        """NaN where a run gave no result, or not this measure."""
        results = self.results(heuristic, subdomain, cases)
        found = (r.measures if r.has_value else None for r in results)
        return np.array([(measures or {}).get(name) for measures in found], float)

    def measurements(self, base: Heuristic, new: Heuristic, plan: Plan) -> Measurements:
        """The bounded measures of two heuristics. Without bounds, that takes no run."""
        bounds = bounds_of(self.problem)
        self.run([base, new] if bounds else [], plan)

        def of(subdomain: int, name: str) -> Measured:
            cases, instances = plan[subdomain], self.subdomains[subdomain].instances
            is_single = not callable(instances) and len(instances) == 1
            theirs, own = (self.measure(h, subdomain, cases, name) for h in (base, new))
            return measured(theirs, own, _units(cases), is_single and self.problem.noise == "none")

        return {b: {self.subdomains[s].name: of(s, b.measure) for s in plan} for b in bounds}


@contextlib.contextmanager
def trials_on(job: Job, best_of: int = 1, **limits: Any) -> Iterator[Trials]:
    with Workers(job, **limits) as workers:
        yield Trials(job, workers, best_of)


@contextlib.contextmanager
def trials_for(study: Study, problem: Problem, **limits: Any) -> Iterator[Trials]:
    """Trials in the study's subdomains, once the problem is seen to be the one that it learned."""
    offered = {subdomain.name: subdomain for subdomain in job_of(problem).subdomains}
    if not study.summary.pool:
        raise InputError("the study has no pick yet; let it finish first")
    setup = study.setup
    if problem.space.plain()["genes"].keys() != setup.space.keys():
        raise _another(study, "its genes differ")
    if (problem.maximize, problem.objective) != (setup.maximize, setup.objective):
        raise _another(study, "its objective differs")
    if (bounds_of(problem), seeds_a_case(problem)) != (setup.bounds, setup.best_of):
        raise _another(study, "its bounds or best_of differ")
    if odd := [
        s.name
        for s in setup.subdomains
        if s.name not in offered or instance_digests(offered[s.name]) != s.digests
    ]:
        raise _another(study, f"it lacks the instances of {brief(odd)}")
    subdomains = [offered[s.name] for s in setup.subdomains]
    with trials_on(Job(problem, subdomains), setup.best_of, **limits) as trials:
        if noise_of(problem) != "timed":
            _repeat_a_run(study, trials.workers)
        yield trials


def _units(cases: Sequence[Case]) -> np.ndarray:
    return np.array([case.unit for case in cases], int)


def _repeat_a_run(study: Study, workers: Workers) -> None:
    columns, pick = ("subdomain", "instance", "seed", "value"), study.summary.pick
    for *case, value in study.database.runs(*columns, status="finished", candidate=pick, limit=1):
        (result,) = workers.results([Task(0, study.pick, *case)])
        if result.value is not None and not math.isclose(result.value, value, rel_tol=1e-9):
            raise _another(study, f"a run that gave {value} now gives {result.value}")


def _another(study: Study, difference: str) -> InputError:
    return InputError(
        f"this is not the {study.setup.problem} that the study learned: {difference}. Give the "
        "same problem, with the same options and data"
    )
