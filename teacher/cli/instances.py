"""--data and --hold-out"""

import logging
from collections.abc import Iterable
from functools import partial
from typing import Any

import click

from teacher.cli.options import typed
from teacher.cli.problems import find_problem
from teacher.data import hold_out, read_data
from teacher.problem import Problem, Subdomain
from teacher.problem_checks import checked_subdomains

log = logging.getLogger("teacher")
_USUAL_HOLD_OUT = 0.3


def chooses_instances(command: Any) -> Any:
    data = click.option(
        "--data", metavar="PATH", help="Instance files: a subdomain a subfolder, or a file."
    )
    held = click.option(
        "--hold-out", "held", metavar="NAMES|SHARE", help="Subdomains only to test on: a,b or 0.3."
    )
    return data(held(command))


def problem_to_learn(
    name: str, options: Iterable[str], data: str | None, held: str | None, seed: int
) -> Problem:
    """With the instances that the user chose, and having said how its files were read."""
    from teacher.external.problem import External

    problem = find_problem(name, options)
    for note in problem.notes if isinstance(problem, External) else ():
        log.warning("%s", note)
    if data or held:
        use_subdomains(problem, _subdomains(problem, data, held, seed))
    return problem


def use_subdomains(problem: Problem, subdomains: list[Subdomain]) -> None:
    problem.subdomains = partial(list, subdomains)  # type: ignore[method-assign]


def _subdomains(problem: Problem, data: str | None, held: str | None, seed: int) -> list[Subdomain]:
    subdomains = read_data(problem, data) if data else checked_subdomains(problem)
    if held is None:
        # New seeds are no new evidence here, so only held-out instances can give a verdict.
        sizes = [len(s.instances) for s in subdomains if not callable(s.instances)]
        is_needed = problem.noise == "none" and sizes == [1] * len(subdomains)
        return hold_out(subdomains, _USUAL_HOLD_OUT * (is_needed and len(subdomains) > 1), seed)
    if any(subdomain.name == held for subdomain in subdomains):
        return hold_out(subdomains, [held])
    share = typed(held.removesuffix("%"))
    if isinstance(share, int | float):
        return hold_out(subdomains, share / (100 if held.endswith("%") else 1), seed)
    return hold_out(subdomains, [name.strip() for name in held.split(",")])
