"""teacher solve"""

import json
import logging
from collections.abc import Iterable
from contextlib import ExitStack
from copy import deepcopy
from pathlib import Path
from typing import Any

import click

from teacher.cli.options import instance_files, output_to_stderr, print_json, runs_a_solver
from teacher.cli.problems import find_heuristic, find_problem, find_source
from teacher.cli.writing import force, solution_files, solution_out
from teacher.data import read_instances
from teacher.errors import SolverError, as_input_error
from teacher.outcome import Result
from teacher.problem import Problem, Subdomain

log = logging.getLogger("teacher")


@click.command()
@click.argument("name", metavar="PROBLEM")
@instance_files
@click.option("--using", metavar="DIR|NAME", help="A study's best or rule, or a named heuristic.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Change one gene.")
@solution_out
@force
@runs_a_solver
def solve(
    name: str,
    files: tuple[Path, ...],
    using: str | None,
    settings: tuple[str, ...],
    out: tuple[Path, ...],
    force: bool,
    seed: int,
    jobs: int,
    options: tuple[str, ...],
    as_json: bool,
    **limits: Any,
) -> None:
    """Run one heuristic, by default the baseline, on instance files."""
    from teacher.evaluation.job import Job, Task
    from teacher.evaluation.stopwatch import leave_out_loading
    from teacher.evaluation.workers import Workers
    from teacher.unused_settings import warn_of_unused_settings

    with output_to_stderr():
        problem = find_problem(name, options)
        warn_of_unused_settings(problem)
        problem = problem.for_solving()
        source = find_source(problem, using or "baseline")
        read = [(file, *read_files(problem, [file])) for file in files]
        names = [name for _, own, _ in read for name in own]
        instances = [instance for _, _, own in read for instance in own]
        chosen = (_chosen(problem, source, file, each) for file, _, own in read for each in own)
        heuristics = [find_heuristic(problem, each, settings) for each in chosen]
    tasks = [Task(n, heuristic, 0, n, seed % 2**31) for n, heuristic in enumerate(heuristics)]
    with ExitStack() as after_saving, solution_files(problem, instances, out, force) as save:
        with output_to_stderr():
            job = Job(problem, [Subdomain("files", instances)])
            leave_out_loading()  # or the first run's seconds would hold compilation
            with Workers(job, 1 if len(tasks) == 1 and jobs == -1 else jobs, **limits) as workers:
                results = workers.results(tasks)
        lines = list(map(result_line, names, results))
        after_saving.callback(_print_lines, lines, as_json)  # a closed pipe ends the command
        for instance, result in zip(names, results, strict=True):
            if result.status == "failed":
                raise SolverError(f"the solver failed on {instance}:\n{result.error}")
        save(lines[0]["solution"])


def _chosen(problem: Problem, source: Any, file: Path, instance: Any) -> Any:
    """The member of a study's portfolio for the instance, if its rule is in use; else the source.

    As with `--data`, a subdomain has the name of a file or of a folder above it.
    """
    if isinstance(source, str) or not source.uses_rule:
        return source
    if not source.rule.subdomains:
        with as_input_error():
            return source.choose(problem.features(deepcopy(instance)))
    homes = [part for part in file.absolute().parts if part in source.rule.subdomains]
    if not homes:
        log.warning("%s is in no folder named for a subdomain, so it gets the best member.", file)
    return source.choose(homes[-1] if homes else "")


def read_files(problem: Problem, files: Iterable[Path]) -> tuple[list[str], list[Any]]:
    """The names and the instances, as lists, because two folders may hold files of one name."""
    found = [pair for file in files for pair in read_instances(problem, file).items()]
    return [name for name, _ in found], [instance for _, instance in found]


def result_line(instance: str, result: Result) -> dict[str, Any]:
    """A measure named "value" is the answer, when the objective is the effort of finding it."""
    line = {
        "instance": instance,
        "value": result.value,
        "solution": json.loads(result.solution or "null", parse_constant=lambda nan: None),
        "status": result.status,
        "seconds": round(result.seconds, 6),
        **(result.measures or {}),
    }
    if isinstance(value := line["value"], float) and value.is_integer() and abs(value) < 2**53:
        line["value"] = int(value)
    return line


def _print_lines(lines: list[dict[str, Any]], as_json: bool) -> None:
    for line in lines:
        (print_json if as_json else _print_text)(line)


def _print_text(line: dict[str, Any]) -> None:
    figures = (
        f"{key} {value}" for key, value in line.items() if key not in ("instance", "solution")
    )
    click.echo(f"{line['instance']}: {', '.join(figures)}")
    if line["solution"] is not None:
        click.echo(f"  solution {json.dumps(line['solution'])}")
