"""Options and output that several commands share."""

import atexit
import contextlib
import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from teacher.errors import InputError

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
weight = click.option(
    "--weight", "weighted", multiple=True, metavar="SUBDOMAIN=W", help="Pick by these weights."
)
instance_files = click.argument(
    "files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE..."
)


def runs_a_solver(command: Any) -> Any:
    for option in (
        as_json,
        click.option(
            "--option", "options", multiple=True, metavar="NAME=VALUE",
            help="An argument for the problem's constructor, or a setting of a TOML scenario.",
        ),
        click.option("--memory", type=float, metavar="MB", help="Fail a run that uses more."),
        click.option("--timeout", type=float, metavar="SECONDS", help="Fail a longer run."),
        click.option(
            "--jobs", default=-1, callback=_some, metavar="J",
            help="Workers.  [default: all cores, up to the problem's parallel_runs]",
        ),
        click.option("--seed", default=0, type=click.IntRange(0), metavar="S", help="[default: 0]"),
    ):  # fmt: skip
        command = option(command)
    return command


def _some(context: click.Context, option: click.Parameter, jobs: int) -> int:
    if not jobs:
        raise click.BadParameter("give a number of workers, or -1 for all cores")
    return jobs


def by_name(texts: Iterable[str]) -> dict[str, str]:
    found = {}
    for text in texts:
        name, sign, value = text.partition("=")
        if not sign:
            raise InputError(f"write {text!r} as NAME=VALUE")
        found[name.strip()] = value.strip()
    return found


def numbers_by_name(texts: Iterable[str]) -> dict[str, Any]:
    """The last sign parts name and number, because subdomains have names like n=100."""
    parts = (text.rpartition("=") if "=" in text else (text, "", "") for text in texts)
    return {name.strip(): typed(value) for name, _, value in parts}


def typed(text: str) -> Any:
    """A number, true, false or null if the text is one, else the text."""
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except (ValueError, RecursionError):
        with contextlib.suppress(ValueError):
            return float(text)
        return None if text == "None" else text


def print_json(data: Any) -> None:
    click.echo(json.dumps(data))


def print_result(result: Any, as_json: bool) -> None:
    """For anything that has `plain` data beside its text."""
    click.echo(json.dumps(result.plain()) if as_json else str(result))


@contextlib.contextmanager
def output_to_stderr() -> Iterator[None]:
    """Keep whatever a user's code prints, even from C, out of our standard output."""
    standard_output = os.dup(1)
    _divert_output()
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(standard_output, 1)
        os.close(standard_output)
        # C's buffers are emptied only at exit, and the user's exit handlers run after this one.
        atexit.register(_divert_output)


def _divert_output() -> None:
    with contextlib.suppress(OSError, ValueError):  # a pipe's reader may have gone
        sys.stdout.flush()
    os.dup2(2, 1)
