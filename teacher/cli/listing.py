"""teacher list"""

import inspect

import click

from teacher.cli import options
from teacher.cli.problems import installed_problems


@click.command("list")
@options.as_json
def list_problems(as_json: bool) -> None:
    """List the installed problems."""
    found = []
    for name, entry in sorted(installed_problems().items()):
        kind = entry.load()
        about = (inspect.getdoc(kind) or "").partition("\n")[0]
        found.append({"name": name, "description": about, "heuristics": list(kind.heuristics)})
    if as_json:
        options.print_json(found)
        return
    for problem in found:
        click.echo(f"{problem['name']:<18}{problem['description']}")
        if problem["heuristics"]:
            click.echo(f"{'':<18}Named heuristics: {', '.join(problem['heuristics'])}")
