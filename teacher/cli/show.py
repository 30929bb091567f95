"""teacher show"""

import click

from teacher.cli import options
from teacher.cli.options import numbers_by_name, print_result


@click.command()
@click.argument("folder", metavar="DIR")
@options.weight
@click.option(
    "--rule", type=click.Choice(["mean", "delta"]),
    help="Pick the best mean Pwin, of all or of those near the best in every subdomain.",
)  # fmt: skip
@click.option("--delta", type=float, metavar="D", help="How near.  [default: the least possible]")
@click.option("--at-most", multiple=True, metavar="OBJECTIVE=RATIO", help="Pick from the front.")
@click.option("--at-least", multiple=True, metavar="OBJECTIVE=RATIO", help="The same, from below.")
@options.as_json
def show(
    folder: str,
    weighted: tuple[str, ...],
    rule: str | None,
    delta: float | None,
    at_most: tuple[str, ...],
    at_least: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print a study's result, also while it is still running.

    DIR is the folder that `learn` wrote. The options pick again from the study's pool, or
    from its front by ratios to the baseline.
    """
    from teacher.results.study import load

    study = load(folder)
    is_repicked = weighted or rule or delta is not None
    if is_repicked and (at_most or at_least):
        raise click.UsageError("pick from the pool or from the front, not from both")
    if at_most or at_least:
        print_result(study.within(numbers_by_name(at_most), numbers_by_name(at_least)), as_json)
    elif is_repicked:
        print_result(study.generalize(numbers_by_name(weighted), rule=rule, delta=delta), as_json)
    else:
        print_result(study, as_json)
