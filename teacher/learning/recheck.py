"""Before old results are mixed with new ones: is the solver still the same?"""

import math

from teacher.errors import AnotherStudyError
from teacher.evaluation.job import Task
from teacher.evaluation.workers import Workers
from teacher.learning.engine import Engine

_REPEATS = 3


def check_solver(engine: Engine, workers: Workers) -> None:
    """Repeat a few stored runs, outside the budget."""
    database, search = engine.writer.database, engine.search
    if engine.job.problem.noise == "timed" or not search.history.runs:
        return
    query = (
        "SELECT id, candidate, subdomain, instance, seed, value FROM runs"
        " WHERE status = 'finished' AND id >= ? ORDER BY id LIMIT 1"
    )
    last = database.one("SELECT max(id) FROM runs WHERE status = 'finished'") or 0
    starts = (last * index // (_REPEATS - 1) for index in range(_REPEATS))
    stored = sorted({run for start in starts for run in database.rows(query, start)})
    tasks = [Task(run[0], search.heuristic(run[1]), *run[2:5]) for run in stored]
    for (number, *_, value), result in zip(stored, workers.results(tasks), strict=True):
        if (result.error or "").startswith(("timeout:", "memory:")):
            continue  # the limits or the machine may have changed; the solver need not have
        if result.value is None or not math.isclose(result.value, value, rel_tol=1e-9):
            now = (
                (result.error or result.status).rpartition("\n")[2]
                if result.value is None
                else result.value
            )
            raise AnotherStudyError(
                f"the solver or its instances have changed since the study in {database.folder} "
                f"began: run {number} gave {value}, and now gives {now}. Undo the change, or choose "
                'a new folder. If runs never repeat exactly, set noise = "timed"'
            )
