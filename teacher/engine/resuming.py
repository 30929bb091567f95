"""Before old results are mixed with new ones: is the solver still the same?"""

import math
import random
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from teacher.engine.engine import Engine
from teacher.errors import AnotherStudyError, cause_of
from teacher.evaluation.job import Task
from teacher.evaluation.workers import Workers
from teacher.outcome import Result
from teacher.search.proposers.genetic import parameter_positions
from teacher.search.view import Search
from teacher.storage.database import Database

_LEAST_REPEATS, _USUAL_REPEATS, _REPEATS_AFTER_EDIT = 3, 8, 200
_SAMPLE = 500
# Beyond the least, repeats may take a second, or this share of the solver's time so far.
_SHARE_OF_TIME = 0.05


class _Stored(NamedTuple):
    id: int
    candidate: int
    subdomain: int
    instance: int
    seed: int
    status: str
    value: float | None
    seconds: float


def check_solver(engine: Engine, workers: Workers) -> None:
    """Repeat a few stored runs outside the budget, or many if the solver's code was edited."""
    database, search = engine.writer.database, engine.search
    if engine.job.problem.noise == "timed" or not search.history.runs:
        return
    usual = max(_USUAL_REPEATS, len(search.setup.subdomains) + 2)
    with database.damage_reported():
        runs = _varied_runs(database, search, engine.ledger.next_run)
        runs = _affordable(runs[: _REPEATS_AFTER_EDIT if engine.is_edited else usual], database)
        tasks = [
            Task(r.id, search.heuristic(r.candidate), r.subdomain, r.instance, r.seed) for r in runs
        ]
    results: dict[int, Result] = {}
    seconds = max(2.0, (engine.limits.seconds or math.inf) * _SHARE_OF_TIME)
    workers.run(tasks, results.__setitem__, seconds)
    for run in sorted(runs):
        if run.id in results and not _agrees(run, now := results[run.id]):
            raise AnotherStudyError(
                f"the solver or its instances have changed since the study in {database.folder} "
                f"began: run {run.id}, in {search.setup.subdomains[run.subdomain].name!r}, gave "
                f"{_words(run.status, run.value)}, and now gives "
                f"{_words(now.error or now.status, now.value)}. Undo the change, or choose a new "
                'folder. If runs never repeat exactly, set noise = "timed"'
            )


def _varied_runs(database: Database, search: Search, end: int) -> list[_Stored]:
    """Runs that did not fail: the pick's, the baseline's, one a subdomain, one a candidate, any."""
    repeatable = "status != 'failed' AND ifnull(error, '') NOT LIKE 'timeout:%'"
    select = f"SELECT {', '.join(_Stored._fields)} FROM runs WHERE {repeatable} AND"
    leading = [
        *database.rows(f"{select} candidate = ? ORDER BY id DESC LIMIT 1", search.round.pick),
        *database.rows(f"{select} candidate = 0 ORDER BY id LIMIT 1"),
    ]
    ids = random.Random(0).sample(range(end), min(end, _SAMPLE))
    sample = database.rows(f"{select} id IN (SELECT value FROM json_each(?))", str(ids))
    runs = [*map(_Stored._make, leading), *sorted(map(_Stored._make, sample))]
    in_subdomain: dict[int, _Stored] = {}
    of_candidate: dict[int, _Stored] = {}
    for run in runs:
        in_subdomain.setdefault(run.subdomain, run)
        of_candidate.setdefault(run.candidate, run)
    spread = (of_candidate[candidate] for candidate in _farthest_first(search, [*of_candidate]))
    return list(dict.fromkeys([*runs[: len(leading)], *in_subdomain.values(), *spread, *runs]))


def _farthest_first(search: Search, candidates: list[int]) -> Iterator[int]:
    """Each as far as can be from those before it, because most crowd round the leader."""
    points, _ = parameter_positions(search.space, search.heuristics(candidates))
    distances = np.full(len(candidates), np.inf)
    for _ in candidates:
        row = int(distances.argmax())
        distances = np.minimum(distances, np.abs(points - points[row]).sum(axis=1))
        distances[row] = -1
        yield candidates[row]


def _affordable(runs: list[_Stored], database: Database) -> list[_Stored]:
    allowed = max(1.0, _SHARE_OF_TIME * database.one("SELECT total(seconds) FROM runs"))
    fitting = sum(total <= allowed for total in accumulate(run.seconds for run in runs))
    return runs[: max(fitting, _LEAST_REPEATS)]


def _agrees(stored: _Stored, now: Result) -> bool:
    if (now.error or "").startswith(("timeout:", "memory:")):
        return True  # the limits or the machine may have changed; the solver need not have
    return now.status == stored.status and math.isclose(now.value or 0, stored.value or 0)


def _words(otherwise: str, value: float | None) -> str:
    return cause_of(otherwise) if value is None else repr(value)
