"""Before old results are mixed with new ones: is the solver still the same?"""

import math
import random
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from teacher.engine.engine import Engine
from teacher.errors import AnotherStudyError, cause_of
from teacher.evaluation.job import Task
from teacher.evaluation.workers import Workers
from teacher.outcome import Cause, Result
from teacher.results.history import History
from teacher.search.models.features import parameter_positions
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
    database, ledger = engine.writer.database, engine.ledger
    if ledger.history.setup.is_timed or not engine.first_runs.has_result:
        return
    seconds = max(2.0, (engine.limits.seconds or math.inf) * _SHARE_OF_TIME)
    pick = ledger.progress.state.pick
    if change := changed_run(database, ledger.history, pick, workers, engine.is_edited, seconds):
        raise AnotherStudyError(
            f"the solver or its instances have changed since the study in {database.folder} "
            f"began: {change}. Undo the change, or choose a new folder. If runs never repeat "
            'exactly, set noise = "timed"'
        )


def changed_run(
    database: Database,
    history: History,
    pick: int,
    workers: Workers,
    is_edited: bool,
    seconds: float = math.inf,
) -> str | None:
    """Repeat a few stored runs outside the budget, or many if the solver's code was edited."""
    usual = max(_USUAL_REPEATS, len(history.setup.subdomains) + 2)
    with database.damage_reported():
        runs = _varied_runs(database, history, pick)
        runs = _affordable(runs[: _REPEATS_AFTER_EDIT if is_edited else usual], database)
        tasks = [
            Task(r.id, history.candidates[r.candidate].heuristic, r.subdomain, r.instance, r.seed)
            for r in runs
        ]
    results = dict(workers.as_completed(tasks, seconds))
    for run in sorted(runs):
        if run.id in results and not _agrees(run, now := results[run.id]):
            return (
                f"run {run.id}, in {history.setup.subdomains[run.subdomain].name!r}, gave "
                f"{_words(run.status, run.value)}, and now gives "
                f"{_words(now.error or now.status, now.value)}"
            )
    return None


def _varied_runs(database: Database, history: History, pick: int) -> list[_Stored]:
    """Ordinary runs: the pick's, the baseline's, one a subdomain, one a candidate, then any."""

    def stored(**where: Any) -> list[_Stored]:
        statuses = ["finished", "censored", "unsolved"]
        rows = database.runs(*_Stored._fields, status=statuses, cause=None, **where)
        return list(map(_Stored._make, rows))

    leading = stored(candidate=pick)[-1:] + stored(candidate=0, limit=1)
    _, end = database.extent()
    ids = random.Random(0).sample(range(end), min(end, _SAMPLE))
    runs = [*leading, *stored(id=ids)]
    in_subdomain: dict[int, _Stored] = {}
    of_candidate: dict[int, _Stored] = {}
    for run in runs:
        in_subdomain.setdefault(run.subdomain, run)
        of_candidate.setdefault(run.candidate, run)
    spread = (of_candidate[candidate] for candidate in _farthest_first(history, [*of_candidate]))
    return list(dict.fromkeys([*runs[: len(leading)], *in_subdomain.values(), *spread, *runs]))


def _farthest_first(history: History, candidates: list[int]) -> Iterator[int]:
    """Each as far as can be from those before it, because most crowd round the leader."""
    points, _ = parameter_positions(
        history.setup.space, [history.candidates[c][0] for c in candidates]
    )
    distances = np.full(len(candidates), np.inf)
    for _ in candidates:
        row = int(distances.argmax())
        distances = np.minimum(distances, np.abs(points - points[row]).sum(axis=1))
        distances[row] = -1
        yield candidates[row]


def _affordable(runs: list[_Stored], database: Database) -> list[_Stored]:
    allowed = max(1.0, _SHARE_OF_TIME * database.runs("total(seconds)")[0][0])
    fitting = sum(total <= allowed for total in accumulate(run.seconds for run in runs))
    return runs[: max(fitting, _LEAST_REPEATS)]


def _agrees(stored: _Stored, now: Result) -> bool:
    if now.cause in (Cause.TIMEOUT, Cause.MEMORY):
        return True  # the limits or the machine may have changed; the solver need not have
    return now.status == stored.status and math.isclose(now.value or 0, stored.value or 0)


def _words(otherwise: str, value: float | None) -> str:
    return cause_of(otherwise) if value is None else repr(value)
