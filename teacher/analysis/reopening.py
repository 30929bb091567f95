"""New runs for a study, once the problem is seen to be the one that it learned."""

import contextlib
import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from teacher.analysis.trials import Runner
from teacher.engine.resuming import changed_run
from teacher.engine.setup import completed, differences, setup_of
from teacher.engine.solver_digest import edited_parts, solver_digests
from teacher.errors import InputError, brief
from teacher.evaluation.job import Job, job_of
from teacher.evaluation.workers import Workers
from teacher.problem import Problem
from teacher.results.study import Study
from teacher.storage.records import Setup

# These steer a search, and do not change what a run gives.
_SEARCH_ONLY = (
    "problem",
    "seed",
    "validation",
    "method",
    "width",
    "start",
    "capping",
    "min_gain",
    "portfolio",
)


@contextlib.contextmanager
def runner_for(study: Study, problem: Problem, **limits: Any) -> Iterator[Runner]:
    if not study.summary.pool:
        raise InputError("the study has no pick yet; let it finish first")
    problem.plan_cutoff(None, study.setup.cutoff)
    offered = {subdomain.name: subdomain for subdomain in job_of(problem).subdomains}
    if missing := [s.name for s in study.setup.subdomains if s.name not in offered]:
        raise _another(study, f"it lacks the instances of {brief(missing)}")
    own = (replace(offered[s.name], role=s.role, weight=s.weight) for s in study.setup.subdomains)
    job = Job(problem, list(own))
    setup = _same_setup(study, setup_of(job))
    is_edited = _is_edited(study, problem)
    if is_edited and setup.is_timed:
        raise _another(study, "the solver has been edited, and timed runs cannot be repeated")
    with Workers(job, **limits) as workers:
        if not setup.is_timed:
            stored = study.database, study.history, study.summary.pick
            if change := changed_run(*stored, workers, is_edited):
                raise _another(study, change)
        yield Runner(setup, workers)


def _same_setup(study: Study, offered: Setup) -> Setup:
    setup = completed(study.setup, offered)
    offered = replace(offered, **{name: getattr(setup, name) for name in _SEARCH_ONLY})
    for difference in differences(setup, offered):
        raise _another(study, f"in the study, {difference}")
    return setup


def _is_edited(study: Study, problem: Problem) -> bool:
    # A study that was given its instances, as by --hold-out, never saw the code that makes them.
    given = copy.copy(problem)
    vars(given)["subdomains"] = list
    return all(edited_parts(study.database, solver_digests(each)) for each in (problem, given))


def _another(study: Study, difference: str) -> InputError:
    return InputError(
        f"this is not the {study.title} that the study learned: {difference}. Give the same "
        "problem, with the same options and data"
    )
