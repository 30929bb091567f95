"""teacher multistart"""

import json
import math
import textwrap
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from teacher.cli.options import instance_files, output_to_stderr, print_json, runs_a_solver
from teacher.cli.problems import find_problem, find_source
from teacher.cli.solve import read_files, result_line
from teacher.cli.writing import force, new_file, solution_files, solution_out
from teacher.errors import InputError, SolverError
from teacher.formatting import printable
from teacher.multistart.bandit import WIDTH
from teacher.multistart.models import MODELS
from teacher.multistart.policies import DEFAULT_POLICY, POLICIES

if TYPE_CHECKING:
    from teacher.multistart.fitting import Fit
    from teacher.multistart.result import Multistart


@click.command()
@click.argument("name", metavar="PROBLEM")
@instance_files
@click.option("--restarts", type=int, metavar="N", help="For each instance.  [default: 16]")
@click.option("--seconds", type=float, metavar="T", help="A time limit for each instance.")
@click.option("--target", type=float, metavar="VALUE", help="Stop at a value this good.")
@click.option(
    "--using", multiple=True, metavar="DIR|NAME",
    help="Arms: a study's portfolio or specialists, or a named heuristic.  [default: all named]",
)  # fmt: skip
@click.option("--policy", type=click.Choice(POLICIES), default=DEFAULT_POLICY, show_default=True)
@click.option("--model", type=click.Choice([*MODELS]), default="gev", show_default=True)
@click.option("--width", default=WIDTH, metavar="N", help="The fewest restarts in a batch.")
@click.option("--fit", "shows_fit", is_flag=True, help="Add each arm's chi-square table.")
@click.option("--plot", type=click.Path(path_type=Path), metavar="FILE.svg", help="Draw the fits.")
@solution_out
@force
@runs_a_solver
def multistart(
    name: str,
    files: tuple[Path, ...],
    using: tuple[str, ...],
    shows_fit: bool,
    plot: Path | None,
    out: tuple[Path, ...],
    force: bool,
    jobs: int,
    options: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Find the best solution from restarts shared among heuristics.

    Each FILE holds instances, which the problem's `read` method loads.
    """
    from teacher.multistart.running import multistart_each

    with output_to_stderr():
        problem = find_problem(name, options).for_solving()
        names, instances = read_files(problem, files)
        arms = [find_source(problem, source) for source in using] or None
    if plot and (len(names) > 1 or plot.suffix != ".svg"):
        raise InputError("--plot takes the name of an .svg file, and draws one instance")
    each = multistart_each(problem, instances, arms=arms, n_jobs=jobs, **settings)
    failures, show = [], _print_json if as_json else _print_text
    with closing(each), ExitStack() as stack:
        picture = stack.enter_context(new_file(plot, force)) if plot else None
        for instance in names:
            with (
                ExitStack() as after_saving,
                solution_files(problem, instances, out, force) as save,
            ):
                with output_to_stderr():
                    found = next(each)
                after_saving.callback(show, instance, found, shows_fit)  # it may meet a closed pipe
                save(found.solution)
            if found.status == "failed":
                failures.append(f"every restart failed on {instance}. The first:\n{found.error}")
            if picture:
                _draw(found, picture)
        next(each, None)  # which raises if the last instance was interrupted
    if failures:
        raise SolverError(failures[0])


def _print_json(instance: str, found: "Multistart", shows_fit: bool) -> None:
    # The solver's own measures keep their names, even where the multistart has one alike.
    line = result_line(instance, found.result)
    line |= {key: value for key, value in found.plain().items() if key not in found.measures}
    if shows_fit:
        arms = found.arms.items()
        line["fits"] = {name: list(map(_plain, arm.goodness_of_fit())) for name, arm in arms}
    print_json(line)


def _plain(fit: "Fit") -> dict[str, Any]:
    row = {key: getattr(fit, key) for key in ("name", "chi_square", "freedom", "p_value")}
    return {key: None if value == math.inf else value for key, value in row.items()}


def _print_text(instance: str, found: "Multistart", shows_fit: bool) -> None:
    from teacher.multistart.result import describe_fits

    parts = [str(found)]
    if shows_fit:
        for name, arm in found.arms.items():
            table = textwrap.indent(describe_fits(arm.goodness_of_fit()), "  ")
            parts.append(f"fit of {printable(name)}:\n{table}")
    if found.measures:
        parts.append(", ".join(f"{name} {value}" for name, value in found.measures.items()))
    if found.solution is not None:
        parts.append(f"solution {json.dumps(found.solution)}")
    click.echo(f"{instance}: " + textwrap.indent("\n".join(parts), "  ").lstrip())


def _draw(found: "Multistart", file: IO[str]) -> None:
    from matplotlib.figure import Figure

    from teacher.report.plots import fits
    from teacher.report.plots.style import literal

    figure = Figure((7, 3 * len(found.arms)), layout="constrained")
    panels = figure.subplots(len(found.arms), squeeze=False).ravel()
    for ax, arm in zip(panels, found.arms.values(), strict=True):
        fits(arm.values, ax, maximize=arm.maximize).set_title(literal(arm.name), loc="right")
    figure.savefig(file, format="svg")
