"""teacher learn"""

import contextlib
import hashlib
import itertools
import logging
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from teacher.cli.instances import chooses_instances, problem_to_learn
from teacher.cli.options import output_to_stderr, print_result, runs_a_solver
from teacher.errors import AnotherStudyError, InputError

log = logging.getLogger("teacher")


@click.command()
@click.argument("name", metavar="PROBLEM")
@click.option(
    "--budget", type=int, metavar="N",
    help="The most solver runs.  [default: the problem's, or 2000]",
)  # fmt: skip
@click.option("--seconds", type=float, metavar="T", help="A wall-clock limit.")
@click.option("--effort", type=float, metavar="E", help="A budget in the objective's units.")
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR",
    help="The study's folder.  [default: under runs/]",
)  # fmt: skip
@chooses_instances
@click.option(
    "--method", type=click.Choice(["guided", "paper"]), default="guided", show_default=True
)
@click.option(
    "--validation", type=float, metavar="SHARE",
    help="The most for the verdict.  [default: as needed]",
)  # fmt: skip
@click.option(
    "--start", multiple=True, metavar="DIR|NAME", help="A study or heuristic to begin with."
)
@click.option("--portfolio", default=1, metavar="K", help="Learn up to K heuristics, and a rule.")
@click.option("--dask", "address", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--width", type=int, metavar="N", help="The workers to plan for, on a cluster.")
@runs_a_solver
def learn(
    name: str,
    out: Path | None,
    data: str | None,
    held: str | None,
    address: str | None,
    jobs: int,
    options: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Learn a heuristic, test it on fresh cases, and save the study.

    PROBLEM is a name from `teacher list`, a .py file (file.py:Class if it has several), a .toml
    scenario, or a scenario.txt of irace or SMAC. The same command resumes a study, and with --out a
    larger limit extends it.
    """
    from teacher.cli.progress import showing_progress
    from teacher.engine.learn import learn

    with output_to_stderr():
        problem = problem_to_learn(name, options, data, held, settings["seed"])
        typed = shlex.join(["teacher", *sys.argv[1:]])
        jobs = -1 if address else jobs  # with 1, the runs would stay here
        folders = [out] if out else _default_folders(name, data, held, options, settings)
        with _cluster(address), showing_progress() as progress:
            refusal = None
            for folder in folders:
                if refusal and not folder.exists():
                    log.warning("Beginning afresh in %s, because %s.", folder, refusal)
                try:
                    study = learn(
                        problem, path=folder, n_jobs=jobs, progress=progress, note=typed, **settings
                    )
                    break
                except AnotherStudyError as error:
                    if out:
                        raise
                    refusal = error
    print_result(study, as_json)
    log.info("Saved in %s, for `teacher show`, `report` and `export`.", folder)


def _default_folders(
    name: str, data: Any, held: Any, options: Any, settings: dict[str, Any]
) -> Iterator[Path]:
    """One folder for each command; the next one if the problem has changed since it last ran."""
    # A setting that is left open counts as its usual value, so that it names the same folder.
    usual = {"validation": 0.1, "width": 1}
    named = {key: usual.get(key) if value is None else value for key, value in settings.items()}
    minor = {"timeout", "memory", *["effort"] * (named["effort"] is None)}
    minor |= {"portfolio"} if named["portfolio"] == 1 else set()
    decisive = sorted(item for item in named.items() if item[0] not in minor)
    digest = hashlib.sha256(ascii((data, held, options, decisive)).encode()).hexdigest()[:6]
    stem = f"{Path(name.rpartition(':')[2]).stem}-{digest}"
    yield Path("runs", stem)
    yield from (Path("runs", f"{stem}-{number}") for number in itertools.count(2))


@contextlib.contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise InputError('--dask needs the extra "cluster": pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client, joblib.parallel_config(backend="dask"):
        yield
