"""Beginning a study in its folder, or taking up the one that is there."""

import warnings
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from teacher.engine.limits import Limits, checked_limits
from teacher.engine.setup import Settings, check_same_study, completed, make_setup
from teacher.engine.solver_digest import edited_parts, solver_digests
from teacher.engine.start import Start
from teacher.errors import AnotherStudyError
from teacher.evaluation.job import Job, job_of, random_state_kept
from teacher.problem import Problem, defines
from teacher.search.method import Method
from teacher.storage.database import Database
from teacher.storage.records import Candidate, Progress, Round, Setup
from teacher.storage.writer import Writer


def planned_job(problem: Problem, settings: Settings) -> Job:
    """The job, once a problem that derives its cutoff has heard of the study's time and cutoff."""
    if isinstance(problem, Problem) and defines(problem, "plan_cutoff"):
        _, seconds, effort = settings.limits.or_own(problem)
        stored = None if settings.path is None else Database(Path(settings.path))
        cutoff = stored.document("setup").get("cutoff") if stored and stored.holds_study() else None
        problem.plan_cutoff(effort or seconds, cutoff)
    return job_of(problem)


def open_study(
    job: Job, method: Method, settings: Settings, workers: int | None
) -> tuple[Writer, Setup, Limits, bool]:
    """Its writer and setup, the caller's limits, and whether the solver has since been edited."""
    with random_state_kept():
        start = Start.of(job.problem, settings.start)
        wanted = make_setup(job, method, settings, start, workers)
    limits = checked_limits(settings.limits, job.problem, method, wanted)
    digests = solver_digests(job.problem)
    writer = Writer(None if settings.path is None else Path(settings.path))
    try:
        if writer.database.holds_study():
            with writer.database.damage_reported():
                setup = _resumed(writer, wanted, settings)
            can_check = bool(workers) and not setup.is_timed
            return writer, setup, limits, _is_edited(writer, digests, can_check)
        candidates = [Candidate(wanted.space.default, "baseline")]
        candidates += [
            Candidate(wanted.space.heuristic(values), "start") for values in wanted.start
        ]
        earlier = start.earlier_blocks(wanted, candidates)
        unused = [0] * len(wanted.subdomains)
        progress = asdict(Progress(Round(0, *limits), unused, unused))
        documents = {"setup": asdict(wanted), "progress": progress, "earlier": earlier, **digests}
        writer.write(documents, dict(enumerate(candidates)))
        return writer, wanted, limits, False
    except BaseException:
        writer.close()
        raise


def _resumed(writer: Writer, wanted: Setup, settings: Settings) -> Setup:
    stored = writer.database.setup()
    setup = completed(stored, wanted)
    # What the caller leaves open is as the study has it.
    own = {
        name: getattr(setup, name)
        for name in ("validation", "width")
        if getattr(settings, name) is None
    }
    if stored.version is None and _formulas_as_set(stored) == _formulas_as_set(wanted):
        own["genes"] = stored.genes  # a Formula's default operators and size were others then
    check_same_study(setup, replace(wanted, **own), writer.folder)
    if setup != stored:
        writer.write({"setup": asdict(setup)})
    return setup


def _formulas_as_set(setup: Setup) -> dict[str, Any]:
    """The space, less what a `Formula` may have left to its defaults."""
    genes = {
        name: {key: value for key, value in gene.items() if key not in ("operators", "max_size")}
        for name, gene in setup.genes["genes"].items()
    }
    return setup.genes | {"genes": genes}


def _is_edited(writer: Writer, digests: dict[str, str], can_check: bool) -> bool:
    """Only repeating runs can show that an edit left the results as they were."""
    if not (edited := edited_parts(writer.database, digests)):
        return False
    message = f"the solver has been edited since the study in {writer.folder} began"
    if not can_check:
        raise AnotherStudyError(
            f"{message}, and its runs cannot be repeated to see whether that matters. Undo the "
            "edit, or choose a new folder (the old study can be its start)"
        )
    if "solver" in edited:
        warnings.warn(message, stacklevel=5)
    return True
