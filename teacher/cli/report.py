"""teacher report"""

from pathlib import Path
from typing import Any

import click

from teacher.cli import writing
from teacher.cli.instances import use_subdomains
from teacher.cli.options import output_to_stderr, print_json, runs_a_solver
from teacher.cli.problems import find_problem
from teacher.data import read_data
from teacher.errors import InputError


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="FILE", help="[default: DIR/report.html]"
)
@writing.force
@click.option("--problem", "name", metavar="PROBLEM", help="Run it for an ablation.")
@click.option("--data", metavar="PATH", help="The instance files that the study learned on.")
@click.option("--cases", default=40, metavar="N", help="For the ablation.  [default: 40]")
@runs_a_solver
def report(
    folder: Path,
    out: Path | None,
    force: bool,
    name: str | None,
    data: str | None,
    cases: int,
    seed: int,
    jobs: int,
    options: tuple[str, ...],
    as_json: bool,
    **limits: Any,
) -> None:
    """Write a study's report as one HTML file that works offline."""
    from teacher.analysis.ablation import ablate
    from teacher.report.page import html_report
    from teacher.results.study import load

    study, out = load(folder), out or folder / "report.html"
    if (data or options) and not name:
        raise InputError("--data and --option describe the problem; give --problem too")
    with writing.new_file(out, force) as file, output_to_stderr():
        ablation = None
        if name:
            problem = find_problem(name, options)
            if data:
                use_subdomains(problem, read_data(problem, data))
            ablation = ablate(study, problem, cases=cases, seed=seed, n_jobs=jobs, **limits)
        file.write(html_report(study, ablation=ablation))
    if as_json:
        print_json({"report": str(out), "ablation": ablation and ablation.table})
    else:
        click.echo("\n\n".join(str(part) for part in (ablation, out) if part))
