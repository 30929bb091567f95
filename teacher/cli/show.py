"""teacher show"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from teacher.cli import options

if TYPE_CHECKING:
    from teacher.results.front import FrontPick
    from teacher.results.repicking import Choice
    from teacher.results.study import Study

weight = click.option(
    "--weight", "weighted", multiple=True, metavar="SUBDOMAIN=W", help="Pick by these weights."
)


@click.command()
@click.argument("folder", metavar="DIR")
@weight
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
        print_study(study.within(weights(at_most), weights(at_least)), as_json)
    elif is_repicked:
        print_study(study.generalize(weights(weighted), rule=rule, delta=delta), as_json)
    else:
        print_study(study, as_json)


def weights(texts: Iterable[str]) -> dict[str, Any]:
    """The last sign parts name and weight, because subdomains have names like n=100."""
    parts = (text.rpartition("=") if "=" in text else (text, "", "") for text in texts)
    return {name.strip(): options.typed(value) for name, _, value in parts}


def print_study(study: "Study | Choice | FrontPick", as_json: bool) -> None:
    if as_json:
        options.print_json(study.plain())
    else:
        click.echo(str(study))
