"""teacher show"""

from typing import TYPE_CHECKING

import click

from teacher.cli import options

if TYPE_CHECKING:
    from teacher.study import Study


@click.command()
@click.argument("folder", metavar="DIR")
@options.as_json
def show(folder: str, as_json: bool) -> None:
    """Print a study's result, also while it is still running."""
    from teacher.study import load

    print_study(load(folder), as_json)


def print_study(study: "Study", as_json: bool) -> None:
    if as_json:
        options.print_json(study.plain())
    else:
        click.echo(str(study))
