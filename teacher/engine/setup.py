"""From a caller's arguments to a study's setup, and whether a stored study is the same one."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from teacher.errors import AnotherStudyError, InputError, brief, is_finite, unknown, whole
from teacher.evaluation.cases import plan_cases
from teacher.evaluation.instances import check_instances, instance_digests, instance_names
from teacher.problem import Problem, Subdomain, seeds_a_case
from teacher.results.study import Study, load
from teacher.search.guided.method import Guided
from teacher.search.method import Method
from teacher.search.paper.method import Paper
from teacher.stats.bounds import bounds_of
from teacher.storage.records import Setup, SubdomainRecord

METHODS: dict[str, type[Method]] = {"guided": Guided, "paper": Paper}


def as_method(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if not isinstance(method, str) or method not in METHODS:
        raise unknown("method", method, METHODS)
    return METHODS[method]()


def make_setup(
    problem: Problem,
    subdomains: Sequence[Subdomain],
    *,
    seed: int,
    validation: float,
    method: Method,
    width: int,
    start: Any,
) -> Setup:
    seed = whole("seed", seed, least=0)
    if not is_finite(validation) or not 0 <= validation < 1:
        raise InputError(f"validation must be a share from 0 to below 1, not {validation!r}")
    if not any(subdomain.role == "learn" for subdomain in subdomains):
        raise InputError('there is nothing to learn on: give a subdomain the role "learn"')
    records = []
    planned = plan_cases(subdomains, seed, validation, problem.noise)
    for subdomain, cases in zip(subdomains, planned, strict=True):
        check_instances(subdomain, cases.instance(-1))
        names, digests = instance_names(subdomain), instance_digests(subdomain)
        role, weight = subdomain.role, float(subdomain.weight)
        records.append(
            SubdomainRecord(
                subdomain.name, role, weight, cases.key, cases.held_back, names, digests
            )
        )
    setup = Setup(
        problem=type(problem).__name__,
        genes=problem.space.plain(),
        subdomains=records,
        maximize=problem.maximize,
        objective=problem.objective,
        is_seeded=problem.noise != "none",
        seed=seed,
        validation=float(validation),
        method=method.plain(),
        width=whole("width", width),
        start=_starting_heuristics(problem, start),
        bounds=bounds_of(problem),
        best_of=seeds_a_case(problem),
    )
    setup.program = _digests(problem.fixed_settings())
    setup.capping = float(problem.effort_rules().capping)
    return Setup(**json.loads(json.dumps(asdict(setup))))  # as it will be when it is read back


def check_same_study(stored: Setup, wanted: Setup, folder: Path | None) -> None:
    if difference := next(iter(_differences(stored, wanted)), None):
        raise AnotherStudyError(
            f"{folder} holds another study: {difference}. Put that back to resume it, or choose "
            "a new folder (the old pool can be its start)"
        )


def _digests(settings: Mapping[str, Any]) -> dict[str, str]:
    """Not the settings themselves, which can be whole files."""
    texts = {name: json.dumps(value, sort_keys=True) for name, value in settings.items()}
    return {name: hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in texts.items()}


def _starting_heuristics(problem: Problem, start: Any) -> list[dict[str, Any]]:
    given: list[Any] = []
    for item in [start] if isinstance(start, Study | Mapping | str | Path) else start or ():
        if isinstance(item, str) and item in problem.heuristics:
            item = problem.heuristics[item]
        elif isinstance(item, str | Path):
            item = load(item)
        given += [item.pick, *item.pool.values()] if isinstance(item, Study) else [item]
    try:
        heuristics = dict.fromkeys(map(problem.space.heuristic, given))
    except InputError as error:
        raise InputError(f"a heuristic in start does not fit the space: {error}") from None
    return [heuristic.plain() for heuristic in heuristics if heuristic != problem.space.default]


def _differences(stored: Setup, wanted: Setup) -> Iterable[str]:
    goal = ("maximize", "objective", "best_of")
    for name in ("problem", "seed", *goal, "validation", "method", "width", "capping"):
        if (old := getattr(stored, name)) != (new := getattr(wanted, name)):
            yield f"its {name} is {old!r}, not {new!r}"
    if stored.bounds != wanted.bounds:
        yield f"its bounds are {', '.join(map(str, stored.bounds)) or 'none'}"
    if stored.is_seeded != wanted.is_seeded:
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
