"""teacher compare"""

import logging
from typing import Any

import click

from teacher.cli import options
from teacher.cli.show import weight, weights

log = logging.getLogger("teacher")


@click.command()
@click.argument("table", metavar="TABLE.csv")
@click.option("--maximize", is_flag=True, help="Higher values are better.")
@weight
@click.option("--decimal", type=click.Choice([".", ","]), help="The mark, if it is in doubt.")
@click.option("--skip-missing", is_flag=True, help="Accept blank values and absent heuristics.")
@options.as_json
def compare(table: str, weighted: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Pwin and the pick for results made anywhere.

    The columns are heuristic, subdomain and value. With a case column too, results are paired.
    """
    from teacher.analysis.comparing import compare

    comparison = compare(table, weights=weights(weighted), **settings)
    if as_json:
        for note in comparison.notes:
            log.warning("%s", note)
        options.print_json(comparison.plain())
    else:
        click.echo(str(comparison))
