"""teacher new"""

import re
import shlex
from importlib.resources import files
from pathlib import Path

import click

from teacher.cli import writing
from teacher.errors import InputError


@click.command()
@click.argument("name", metavar="NAME", type=click.Path(path_type=Path))
@writing.force
def new(name: Path, force: bool) -> None:
    """Write a starter problem that runs as it is.

    NAME.py is for a solver in Python, and NAME.toml for a program.
    """
    if name.suffix not in ("", ".py", ".toml") or not name.stem:
        raise InputError(f"{name}: give NAME.py or NAME.toml")
    path = name.with_suffix(name.suffix or ".py")
    starter = files("teacher.cli").joinpath(f"starters/{path.suffix[1:]}.txt").read_text("utf-8")
    class_name = "".join(word.capitalize() for word in re.findall(r"[A-Za-z0-9]+", path.stem))
    class_name = f"{'My' * (not class_name[:1].isalpha())}{class_name}Problem"
    with writing.new_file(path, force) as file:
        file.write(starter.replace("STARTER", class_name))
    typed = shlex.quote(str(path))
    click.echo(f"Wrote {path}. Next:\n  teacher check {typed}\n  teacher learn {typed}")
