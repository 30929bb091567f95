"""The tutorials of docs/programs.md, docs/solvers.md and docs/tours.md, at smaller sizes."""

import json
import lzma
import runpy
import shlex
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest

from teacher import Subdomain, export, learn
from teacher.cli.problems import find_problem
from teacher_problems.solvers import Highs

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
generate = runpy.run_path(str(EXAMPLES / "generate.py"))["generate"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@needs("minisat")
@pytest.mark.slow
def test_minisat(tmp_path, cli):
    shutil.copy(EXAMPLES / "minisat" / "minisat.toml", tmp_path)
    formula, *_ = generate("random-sat", tmp_path / "sat", count=16, scale=0.3)
    study = json.loads(cli("learn", "minisat.toml", "--budget", 40, "--jobs", 1, "--json").stdout)
    assert study["runs"] <= 40 and "failed" not in study["statuses"]
    typed = (
        study["command_line"].replace("SEED", "1").replace("INSTANCE", shlex.quote(str(formula)))
    )
    assert f"-rfirst={study['best']['rfirst']} " in typed
    assert subprocess.run(shlex.split(typed), capture_output=True).returncode in (10, 20)


def test_the_page_shows_the_scenario_that_is_tested():
    page = (EXAMPLES.parent / "docs" / "programs.md").read_text(encoding="utf-8")
    shown = page.split("```toml\n")[1].partition("```")[0]
    assert "[space]" in shown and shown in (EXAMPLES / "minisat" / "minisat.toml").read_text()


@needs("xz")
@pytest.mark.slow
def test_xz_ends_in_a_gain_that_holds_on_a_new_file(tmp_path):
    generate("facilities", tmp_path / "models")
    problem = find_problem(str(EXAMPLES / "xz" / "xz.py"), [f"folder={tmp_path}"])
    study = learn(problem, budget=200, n_jobs=1)
    [new] = generate("facilities", tmp_path, count=1, first_seed=1000)
    text, command = new.read_bytes(), shlex.split(study.command_line)[:-1]
    assert study.verdict == "better"
    assert len(subprocess.check_output(command, input=text)) < 0.99 * len(lzma.compress(text))


@pytest.mark.slow
def test_highs(tmp_path, monkeypatch):
    pytest.importorskip("highspy")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    generate("auction", tmp_path / "auctions", count=12, scale=0.3)
    study = learn(Highs(tmp_path / "auctions"), budget=30, n_jobs=1)
    assert "failed" not in study.plain()["statuses"]
    changed = [name for name, value in study.pick.items() if value != study.baseline[name]]
    assert export(study, "options", heuristic="pick").split()[::3] == changed


@pytest.mark.slow
def test_tours_come_out_shorter_than_nearest_neighbours():
    _, _, program = (EXAMPLES / "tours.py").read_text().split("\n", 2)
    assert program in (EXAMPLES.parent / "docs" / "tours.md").read_text(encoding="utf-8")
    tutorial = runpy.run_path(str(EXAMPLES / "tours.py"))
    problem = tutorial["Tours"]()
    problem.subdomains = lambda: [Subdomain("small", partial(tutorial["random_distances"], 20))]
    study = learn(problem, budget=800, n_jobs=1)
    assert study.verdict == "better" and "between" in study.best["rule"].reads
