"""The `teacher` command. Its modules import the heavy parts only when a command runs."""

import logging
import os
import signal
import sys
from typing import NoReturn

import click

from teacher.cli.check import check
from teacher.cli.compare import compare
from teacher.cli.export import export
from teacher.cli.learn import learn
from teacher.cli.listing import list_problems
from teacher.cli.multistart import multistart
from teacher.cli.new import new
from teacher.cli.report import report
from teacher.cli.show import show
from teacher.cli.solve import solve
from teacher.errors import InputError, SolverError


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderOfUse,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="teacher-heuristics")
def teacher() -> None:
    """Learn heuristics for black-box solvers.

    \b
    To see it work:      teacher learn vertex-cover
    To plug in your own: teacher new mine.py
    """


for command in (new, check, learn, show, report, export, compare, solve, multistart, list_problems):
    teacher.add_command(command)


def main() -> None:
    """Exit with 0 when done, 2 for bad usage or input, and 1 for anything else."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("teacher").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.stdout is None:
        _fail(1, "teacher: standard output is closed")
    try:
        teacher(standalone_mode=False, prog_name="teacher")
        click.echo(nl=False)  # flushes, while a failure can still be reported
    except click.exceptions.NoArgsIsHelpError as error:
        _fail(2, error.format_message())
    except click.ClickException as error:
        _fail(2, "teacher: " + " ".join(error.format_message().split()))
    except InputError as error:
        _fail(2, "teacher: " + " ".join(str(error).splitlines()))
    except SolverError as error:
        _fail(1, f"teacher: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(1, f"teacher: {where}{error.strerror or error}")
    except click.Abort as interrupt:
        _fail(1, f"Interrupted. {interrupt.__cause__ or ''}")


def _fail(status: int, message: str) -> NoReturn:
    for stream, text in ((sys.stdout, ""), (sys.stderr, message + "\n")):
        try:
            click.echo(text, stream, nl=False)
        except OSError:  # or Python would try again as it exits, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
