"""teacher list"""

import inspect
import logging
from collections.abc import Iterator, Mapping
from typing import Any

import click

from teacher.cli import options
from teacher.cli.problems import installed_problems

log = logging.getLogger("teacher")


@click.command("list")
@options.as_json
def list_problems(as_json: bool) -> None:
    """List the installed problems."""
    with options.output_to_stderr():
        found = list(_descriptions())
    if as_json:
        options.print_json(found)
        return
    for problem in found:
        click.echo(f"{problem['name']:<18}{problem['description']}")
        if problem["heuristics"]:
            click.echo(f"{'':<18}Named heuristics: {', '.join(problem['heuristics'])}")


def _descriptions() -> Iterator[dict[str, Any]]:
    for name, entry in sorted(installed_problems().items()):
        try:
            kind = entry.load()
        except Exception as error:  # one broken package should not hide the others
            log.warning("Skipped %s: %s: %s", name, type(error).__name__, error)
            continue
        about = (inspect.getdoc(kind) or "").partition("\n")[0]
        # Rivals that a property or the constructor supplies are not known without an instance.
        rivals = list(kind.heuristics) if isinstance(kind.heuristics, Mapping) else []
        yield {"name": name, "description": about, "heuristics": rivals}
