"""teacher export"""

import contextlib
import logging
import sys
from pathlib import Path

import click

from teacher.cli import writing
from teacher.formatting import printable

log = logging.getLogger("teacher")
_FORMATS = click.Choice(["python", "c", "latex", "json", "options", "csv"], case_sensitive=False)


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--to", required=True, type=_FORMATS, help="csv is every run; the rest a heuristic.")
@click.option(
    "--heuristic", metavar="NAME",
    help="best, pick, portfolio, a name from the pool, or a subdomain for its specialist.  "
    "[default: a portfolio whose rule is in use, or best]",
)  # fmt: skip
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="[default: print it]")
@writing.force
def export(folder: str, to: str, heuristic: str | None, out: Path | None, force: bool) -> None:
    """Write a heuristic as code, LaTeX, JSON or the solver's options, or the runs as CSV."""
    from teacher.report.exports import usual_subject, write_export
    from teacher.results.display.portfolio import portfolio_sentence
    from teacher.results.display.verdict import standing
    from teacher.results.study import load

    study = load(folder)
    if (heuristic := heuristic or usual_subject(study, to)) == "portfolio":
        if study.rule:  # or the export is refused
            log.warning("%s", printable(portfolio_sentence(study)))
    elif to == "json" or (to != "csv" and study.verdict != "better"):
        log.warning("%s", printable(standing(study, study.heuristic(heuristic))))
    elif not study.finished:
        log.warning("The study is unfinished, so this is how it stands now.")
    with writing.new_file(out, force) if out else contextlib.nullcontext(sys.stdout) as file:
        write_export(study, to, heuristic, file)
