"""teacher check"""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from teacher.cli.instances import chooses_instances, problem_to_learn
from teacher.cli.options import output_to_stderr, print_json, runs_a_solver
from teacher.errors import SolverError
from teacher.formatting import assignments, counted, printable

if TYPE_CHECKING:
    from teacher.cli.dry_run import DryRun, Trial

_REPEATS = {True: "the same result", False: "another result"}


@click.command()
@click.argument("name", metavar="PROBLEM")
@click.option("--budget", type=click.IntRange(1), metavar="N", help="The runs to estimate for.")
@click.option(
    "--effort", type=click.FloatRange(0, min_open=True), metavar="E",
    help="Or a budget in the objective's units.",
)  # fmt: skip
@chooses_instances
@runs_a_solver
def check(
    name: str,
    data: str | None,
    held: str | None,
    options: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Try a problem in a few runs.

    Runs the baseline in each subdomain, repeats a seed, and estimates a study's duration.
    """
    from teacher.cli.dry_run import dry_run

    with output_to_stderr():
        problem = problem_to_learn(name, options, data, held, settings["seed"])
        found = dry_run(problem, **settings)
    if as_json:
        print_json(found.plain())
    else:
        click.echo("\n".join(_lines(found)))
    if found.faults:
        raise SolverError("\n".join(found.faults))


def _lines(found: "DryRun") -> Iterator[str]:
    yield f"Baseline: {assignments(found.baseline)}"
    if found.command_line:
        yield textwrap.indent(found.command_line, "  ")
    for before, trial in zip([None, *found.trials], found.trials, strict=False):
        yield from ("", *_trial_lines(trial, before))
    yield ""
    if found.seed_matters is not None:
        other = _REPEATS[not found.seed_matters]
        yield f"The same seed gave {_REPEATS[bool(found.repeats)]}; other seeds gave {other}."
    if found.effort:
        yield f"At the baseline's cost, an effort of {found.effort:,.12g} pays for these runs:"
    if found.seconds is not None:
        workers = counted(found.workers, "worker")
        yield (
            f"{found.budget:,} runs as slow as the baseline's take about "
            f"{_duration(found.seconds)} on {workers}, besides teacher's own time."
        )
    yield from found.advice
    if not found.faults:
        yield "Ready to learn."


def _trial_lines(trial: "Trial", before: "Trial | None") -> Iterator[str]:
    size = "generated" if trial.instances is None else f"{trial.instances:,} listed"
    role = "held out" if trial.role == "test" else trial.role
    yield f"{trial.subdomain} ({role}, {size}): {printable(trial.instance)}, seed {trial.seed}"
    if trial.detail:
        is_repeat = before and before.detail == trial.detail
        yield textwrap.indent("as above" if is_repeat else trial.detail, "  ")
    figures = trial.measures or {"value": trial.value}
    read = "".join(f", {name} = {value}" for name, value in figures.items() if value is not None)
    yield f"  {trial.status} in {_duration(trial.seconds)}{read}"


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60), ("s", 1)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.2g} s"
