"""From a caller's arguments to a study's setup, and whether a stored study is the same one."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from teacher.engine.limits import Limits
from teacher.engine.start import Start
from teacher.errors import AnotherStudyError, InputError, brief, is_finite, unknown, whole
from teacher.evaluation.instances import (
    check_instances,
    instance_identities,
    instance_names,
    repeats_itself,
)
from teacher.evaluation.job import Job, random_state_kept
from teacher.evaluation.splitting import plan_cases
from teacher.problem import Problem, first_objective, noise_of, objectives_of, seeds_a_case
from teacher.search.guided.method import Guided
from teacher.search.method import Method, settings_of
from teacher.search.paper.method import Paper
from teacher.search.several.features import Features
from teacher.search.several.front import Front
from teacher.search.several.policy import Policies
from teacher.search.several.portfolio import Portfolio
from teacher.search.view import NARROW
from teacher.stats.bounds import bounds_of
from teacher.storage.records import Setup, SubdomainRecord
from teacher.storage.writer import Writer, portable

METHODS: dict[str, type[Method]] = {"guided": Guided, "paper": Paper}
# Fixed shares, as the pick alone does not show what the other members need.
_PORTFOLIO_VALIDATION, _FRONT_VALIDATION = 0.2, 0.3
_CLOCK_GAIN = 0.02  # what measuring itself can cause
_TIME = re.compile("time|sec|duration|latency|elapsed", re.IGNORECASE)


class Settings(NamedTuple):
    """The arguments that `learn` and `Learner` share."""

    limits: Limits
    seed: int
    path: str | PathLike[str] | None = None
    validation: float | None = None
    method: str | Method = "guided"
    start: Any = ()
    width: int | None = None
    note: str | None = None
    portfolio: int = 1


def as_method(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if not isinstance(method, str) or method not in METHODS:
        raise unknown("method", method, METHODS)
    return METHODS[method]()


def extended(method: Method, job: Job, writer: Writer, setup: Setup) -> Method:
    """The method, or the search that builds on it if the study learns several heuristics."""
    if isinstance(method, Guided) and setup.portfolio > 1:
        return Portfolio(method, Policies(Features(job, writer, setup), writer))
    return Front(method) if isinstance(method, Guided) and setup.trade_offs else method


def make_setup(
    job: Job, method: Method, settings: Settings, start: Start, workers: int | None
) -> Setup:
    problem, rules, seed = job.problem, job.rules, whole("seed", settings.seed, least=0)
    validation = method.validation if settings.validation is None else settings.validation
    portfolio, trade_offs = whole("portfolio", settings.portfolio), objectives_of(problem)[1:]
    if portfolio > 1 and trade_offs:
        raise InputError("a portfolio needs a single objective; bound the others with `at_most`")
    if portfolio > 1 or trade_offs:
        if not isinstance(method, Guided):
            raise InputError("portfolios and fronts need the guided method")
        usual = _FRONT_VALIDATION if trade_offs else _PORTFOLIO_VALIDATION
        validation = usual if validation is None else validation
    if validation is not None and not (is_finite(validation) and 0 <= validation < 1):
        raise InputError(f"validation must be a share from 0 to below 1, not {validation!r}")
    if not any(subdomain.role == "learn" for subdomain in job.subdomains):
        raise InputError('there is nothing to learn on: give a subdomain the role "learn"')
    width = workers if (workers or 1) > NARROW else 1
    is_clock, title = rules.is_clock or _is_own_clock(problem, job), getattr(problem, "title", None)
    setup = Setup(
        problem=type(problem).__name__,
        genes=problem.space.plain(),
        subdomains=_subdomain_records(job, seed, validation, start),
        maximize=problem.maximize,
        objective=first_objective(problem),
        is_seeded=noise_of(problem) != "none",
        seed=seed,
        validation=None if validation is None else float(validation),
        method=settings_of(method),
        width=whole("width", width if settings.width is None else settings.width),
        start=[heuristic.plain() for heuristic in start.heuristics],
        bounds=bounds_of(problem),
        best_of=seeds_a_case(problem),
        program=_digests(problem.fixed_settings()),
        capping=rules.capping if rules.cutoff and not (bounds_of(problem) or trade_offs) else 0.0,
        cutoff=rules.cutoff,
        penalty=rules.cutoff and float(rules.penalty),
        min_gain=_CLOCK_GAIN * is_clock if problem.min_gain is None else float(problem.min_gain),
        is_clock=is_clock,
        is_timed=noise_of(problem) == "timed",
        title=title if isinstance(title, str) else None,
        note=settings.note and portable(settings.note),
        version=version("teacher-heuristics"),
        portfolio=portfolio,
        trade_offs=trade_offs,
    )
    return Setup(**json.loads(json.dumps(asdict(setup))))  # as it will be when it is read back


def setup_of(job: Job, seed: int = 0, validation: float | None = 0) -> Setup:
    """For runs outside a study: as one with no start would have it, by default with no split."""
    settings = Settings(Limits(), seed, validation=validation)
    with random_state_kept():
        return make_setup(job, Guided(), settings, Start([], []), workers=None)


def _is_own_clock(problem: Problem, job: Job) -> bool:
    """Whether the solver seems to time itself: runs do not repeat, and no name says otherwise."""
    objective = first_objective(problem)
    is_named_so = objective is None or job.rules.cutoff or _TIME.search(objective)
    return noise_of(problem) == "timed" and bool(is_named_so) and not problem.maximize


def _subdomain_records(
    job: Job, seed: int, validation: float | None, start: Start
) -> list[SubdomainRecord]:
    subdomains, noise, records = job.subdomains, noise_of(job.problem), []
    for subdomain in subdomains:
        check_instances(subdomain, seed=1)
    identities = list(map(instance_identities, subdomains))
    planned = plan_cases(subdomains, seed, validation, noise, identities, start.learned_digests())
    for subdomain, found, cases in zip(subdomains, identities, planned, strict=True):
        names, digests = instance_names(subdomain), [i.digest for i in found] or None
        repeats = validation != 0 and subdomain.role != "test" and repeats_itself(subdomain)
        records.append(
            SubdomainRecord(
                subdomain.name, subdomain.role, float(subdomain.weight), cases.key,
                cases.held_back, names, digests, cases.order, cases.labels, repeats,
            )
        )  # fmt: skip
    return records


def completed(stored: Setup, wanted: Setup) -> Setup:
    """What a study of format 1 did not record, it takes from the call that opens it."""
    later = ("capping", "cutoff", "penalty", "min_gain", "is_clock", "is_timed")
    return stored if stored.version else replace(stored, **{n: getattr(wanted, n) for n in later})


def check_same_study(stored: Setup, wanted: Setup, folder: Path | None) -> None:
    if difference := next(iter(differences(stored, wanted)), None):
        raise AnotherStudyError(
            f"{folder} holds another study: {difference}. Put that back to resume it, or choose "
            "a new folder (the old study can be its start)"
        )


def _digests(settings: Mapping[str, Any]) -> dict[str, str]:
    """Not the settings themselves, which can be whole files."""
    texts = {name: json.dumps(value, sort_keys=True) for name, value in settings.items()}
    return {name: hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in texts.items()}


def differences(stored: Setup, wanted: Setup) -> Iterable[str]:
    goal = ("maximize", "objective", "trade_offs", "best_of", "cutoff", "penalty", "min_gain")
    for name in ("problem", "seed", *goal, "validation", "width", "capping", "portfolio"):
        if (old := getattr(stored, name)) != (new := getattr(wanted, name)):
            yield f"its {name} is {old!r}, not {new!r}"
    if any(value != wanted.method.get(name) for name, value in stored.method.items()):
        yield f"its method is {stored.method!r}, not {wanted.method!r}"
    if stored.bounds != wanted.bounds:
        yield f"its bounds are {', '.join(map(str, stored.bounds)) or 'none'}"
    if (stored.is_seeded, stored.is_timed) != (wanted.is_seeded, wanted.is_timed):
        yield "its noise differs"
    for part in ("genes", "conditions"):
        before, after = stored.genes[part], wanted.genes[part]
        if changed := [name for name in before | after if before.get(name) != after.get(name)]:
            yield f"its space differs in the {part} {brief(changed)}"
    if sorted(stored.genes["forbidden"]) != sorted(wanted.genes["forbidden"]):
        yield "its space differs in what is forbidden"
    old_names, new_names = ([s.name for s in setup.subdomains] for setup in (stored, wanted))
    if old_names != new_names:
        odd = sorted({*old_names} ^ {*new_names})
        yield f"its subdomains differ in {brief(odd) or 'their order'}"
    for old, new in zip(stored.subdomains, wanted.subdomains, strict=True):
        if (old.role, old.weight) != (new.role, new.weight):
            yield f"its subdomain {old.name!r} has role {old.role!r} and weight {old.weight:g}"
        if old.digests != new.digests:
            before, after = (
                {*zip(s.instances or (), s.digests or (), strict=True)} for s in (old, new)
            )
            odd = sorted({name for name, _ in before ^ after})
            yield f"the instances of its subdomain {old.name!r} differ in {brief(odd) or 'order'}"
    for name, digest in stored.program.items():
        if digest != wanted.program.get(name):
            yield f"its setting `{name}` differs"
    if stored.start != wanted.start:
        yield "its start differs"
