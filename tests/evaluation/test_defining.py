"""Problems work in parallel wherever they are defined, and never on stale compiled code."""

import json
import sys

import nbclient
import nbformat
import pytest

from observing import (
    leaving_no_process,
    outcome_of,
    python,
)
from teacher import Subdomain, learn
from toys import Planted

PROBLEM = """
from dataclasses import dataclass
from teacher import Problem, Real, Space, Subdomain, learn

@dataclass
class Target:
    at: float

def distance(x, target):
    assert isinstance(target, Target)
    return abs(x - target.at)

class Mine(Problem):
    space = Space({"x": Real(0, 1, default=0)})
    def subdomains(self):
        return [Subdomain("listed", [Target(0.5)]), Subdomain("made", lambda seed: Target(0.6))]
    def solve(self, heuristic, instance, seed):
        return distance(heuristic["x"], instance)
"""
CALL = "print(list(learn(Mine(), budget=30, n_jobs=2, path='study').summary.statuses))"
ALL_FINISHED = "['finished']\n"


@pytest.mark.parametrize("way", ["script", "stdin", "package"])
@pytest.mark.slow
def test_a_problem_needs_no_main_guard(way, tmp_path):
    (tmp_path / "script.py").write_text(PROBLEM + CALL)
    (tmp_path / "package").mkdir()
    (tmp_path / "package" / "problem.py").write_text(PROBLEM)
    (tmp_path / "package" / "__main__.py").write_text(f"from .problem import *\n{CALL}")
    arguments = {"script": ["script.py"], "stdin": ["-"], "package": ["-m", "package"]}[way]
    assert python(tmp_path, *arguments, input=PROBLEM + CALL) == ALL_FINISHED


@leaving_no_process()
@pytest.mark.slow
def test_a_module_that_learns_when_it_is_imported_is_told_to_guard_that(tmp_path):
    (tmp_path / "eager.py").write_text(PROBLEM + "learn(Mine(), budget=30, timeout=99, n_jobs=1)")
    with pytest.raises(AssertionError, match='if __name__ == "__main__"'):
        python(tmp_path, "-c", "import eager")


class InThisFile(Planted):
    def subdomains(self):
        return [Subdomain("only", instance_from_this_file)]


def instance_from_this_file(seed):
    return 1 + seed % 7


@pytest.mark.slow
def test_a_problem_in_a_module_that_cannot_be_imported():
    """pytest has loaded this one from its path."""
    here, there = (learn(InThisFile(), budget=40, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert outcome_of(here) == outcome_of(there)


@pytest.mark.slow
def test_the_cells_of_a_notebook_can_be_run_again(tmp_path, monkeypatch):
    kernel = tmp_path / "kernels" / "this"
    kernel.mkdir(parents=True)
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": command, "display_name": "this"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cells = [nbformat.v4.new_code_cell(code) for code in (PROBLEM, CALL) * 2]
    notebook = nbformat.v4.new_notebook(cells=cells)
    nbclient.execute(notebook, cwd=str(tmp_path), kernel_name="this", timeout=300)
    outputs = ["".join(output.text for output in cell.outputs) for cell in notebook.cells]
    assert outputs == ["", ALL_FINISHED] * 2


KERNELS = """
import numba, teacher, toys
from callee import callee

plain = numba.njit(cache=True)(lambda: callee())

@numba.njit("float64()", cache=True)
def eager():
    return callee()

@teacher.kernel
def ours():
    return callee()

class Compiled(toys.Planted):
    objective = "plain"
    def solve(self, heuristic, instance, seed):
        return {"plain": plain(), "eager": eager(), "ours": ours()}
"""


@pytest.mark.parametrize("limit", [[], ["--timeout", 99]], ids=["here", "sandbox"])
@pytest.mark.parametrize("cache", ["cache", "instance/unwritable"])
@pytest.mark.slow
def test_an_edit_to_a_callee_in_another_file_is_compiled(limit, cache, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / cache))
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "instance").write_text("1")
    for value in (1.0, 20.0):
        (tmp_path / "callee.py").write_text(f"import numba\ncallee = numba.njit(lambda: {value})")
        done = cli("solve", "kernels.py:Compiled", "instance", "--jobs", 1, "--json", *limit)
        line = json.loads(done.stdout)
        assert (line["plain"], line["eager"], line["ours"]) == (value,) * 3
    assert cache != "cache" or list(tmp_path.glob("cache/teacher-kernels/**/kernels.ours*"))


@pytest.mark.slow
def test_a_disk_that_fills_up_does_not_fail_a_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "full.py").write_text(
        "import resource, teacher\n"
        "double = teacher.kernel(lambda x: 2 * x)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))\n"
        "print(double(4))"
    )
    assert python(tmp_path, "full.py") == "8\n"
