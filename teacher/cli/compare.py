"""teacher compare"""

import logging
from typing import Any

import click

from teacher.cli import options

log = logging.getLogger("teacher")


@click.command()
@click.argument("table", metavar="TABLE.csv")
@click.option(
    "--maximize/--minimize", default=None,
    help="Which values are better.  [default: lower, but for accuracy and the like]",
)  # fmt: skip
@click.option("--heuristic", multiple=True, metavar="COLUMN", help="What is compared.")
@click.option("--subdomain", multiple=True, metavar="COLUMN", help="Where values are alike.")
@click.option("--case", multiple=True, metavar="COLUMN", help="What pairs the results.")
@click.option("--value", metavar="COLUMN", help="The measure.")
@click.option("--where", multiple=True, metavar="COLUMN=TEXT", help="Use only these rows.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Pool rows that differ in it.")
@options.weight
@click.option("--decimal", type=click.Choice([".", ","]), help="The mark, if it is in doubt.")
@click.option("--skip-missing", is_flag=True, help="Accept blank values and absent heuristics.")
@options.as_json
def compare(
    table: str, weighted: tuple[str, ...], where: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Pwin and the pick for results made anywhere.

    Columns are found by their usual titles, such as algorithm, dataset and run, or named by the
    options. With a column of cases, results are paired.
    """
    from teacher.analysis.comparing import compare

    weights = options.numbers_by_name(weighted)
    comparison = compare(table, weights=weights, where=options.by_name(where), **settings)
    for note in comparison.notes if as_json else ():
        log.warning("%s", note)
    options.print_result(comparison, as_json)
