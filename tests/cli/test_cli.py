"""The commands, as a script would use them."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import EntryPoint

import pytest
from click.testing import CliRunner

import toys
from teacher import Categorical, Formula, InputError, Integer, Real, Space
from teacher.cli import listing, teacher
from teacher.cli.problems import find_heuristic, find_problem, find_source

ROW = {
    "subdomain",
    "role",
    "n",
    "failed",
    "baseline_mean",
    "pick_mean",
    "difference",
    "low",
    "high",
}
CHATTY = """
import atexit, ctypes, os
from teacher import Outcome
from toys import Planted

print("importing")
atexit.register(print, "leaving")

class Chatty(Planted):
    def solve(self, heuristic, instance, seed):
        print("from Python")
        os.write(1, b"from the descriptor")
        ctypes.CDLL(None).puts(b"from a buffer in C")
        if instance < 0:
            return Outcome(status="unsolved")
        return Outcome({"cost": heuristic["x"] / instance}, solution=[seed, float("nan")])
"""
BROKEN = """import pathlib, toys

class Broken(toys.Planted):
    def __init__(self, size=1):
        self.size = int(size)
    def subdomains(self):
        yield pathlib.Path("nowhere").read_text()
"""
LAZY = """
import time, toys

class Lazy(toys.Planted):
    def solve(self, heuristic, instance, seed):
        import numba, slow_to_load
        time.sleep(0.01)
        return numba.njit(lambda: 1.0)()
"""


@pytest.fixture(autouse=True)
def files(tmp_path):
    shutil.copy(toys.__file__, tmp_path / "mine.py")
    (tmp_path / "chatty.py").write_text(CHATTY)
    (tmp_path / "broken.py").write_text(BROKEN)
    (tmp_path / "sizes").write_text("1 2")


def json_lines(done):
    return [json.loads(line, parse_constant=pytest.fail) for line in done.stdout.splitlines()]


@pytest.mark.slow
def test_learn_then_show_then_solve(cli, tmp_path):
    [learned] = json_lines(cli("learn", "mine.py:Planted", "--budget", 90, "--jobs", 1, "--json"))
    assert learned["best"].keys() == learned["pick"].keys() == {"x", "y"}
    assert learned["verdict"] in ("better", "worse", "inconclusive")
    assert 0 < learned["runs"] <= 90
    assert [row["subdomain"] for row in learned["validation"]] == ["small", "medium", "large"]
    assert all(row.keys() >= {*ROW, "gain", "mean_ratio"} for row in learned["validation"])

    [folder] = (tmp_path / "runs").iterdir()
    assert json_lines(cli("show", folder, "--json")) == [learned]
    assert "Verdict" in cli("show", folder).stdout

    solve = ["solve", "chatty.py", "sizes", "--jobs", 1, "--json"]
    assert json_lines(cli(*solve, "--using", folder))[0]["value"] == learned["best"]["x"]


@pytest.mark.slow
def test_learn_on_files_with_one_held_out(cli, tmp_path):
    (tmp_path / "data").mkdir()
    for name, text in {"a.txt": "1 2 3 4 5 6", "b.txt": "7 8 9", "README": "Sizes."}.items():
        (tmp_path / "data" / name).write_text(text)
    options = ["--data", "data", "--hold-out", "b", "--budget", 60, "--out", "study", "--jobs", 1]
    done = cli("learn", "chatty.py", *options, "--json")
    roles = {row["subdomain"]: row["role"] for row in json_lines(done)[0]["validation"]}
    assert roles == {"a.txt": "learn", "b.txt": "test"}
    assert "README" in done.stderr
    assert any((tmp_path / "study").iterdir())


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.slow
def test_solve_prints_only_json_even_if_the_solver_prints(cli, tmp_path, jobs, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    (tmp_path / "hard").write_text("-1")
    options = ["--set", "x=0.5", "--seed", 7, "--jobs", jobs, "--json"]
    lines = json_lines(cli("solve", "chatty.py:Chatty", "sizes", "hard", *options))
    assert [(line["instance"], line["value"], line["status"]) for line in lines] == [
        ("sizes#1", 0.5, "finished"),
        ("sizes#2", 0.25, "finished"),
        ("hard", None, "unsolved"),
    ]
    assert (lines[0]["solution"], lines[0]["cost"]) == ([7, None], 0.5)


@pytest.mark.slow
def test_solve_leaves_imports_and_compilation_out_of_its_seconds(cli, tmp_path):
    (tmp_path / "slow_to_load.py").write_text("import time; time.sleep(0.5)")
    (tmp_path / "lazy.py").write_text(LAZY)
    first, _ = json_lines(cli("solve", "lazy.py", "sizes", "--jobs", 1, "--json"))
    assert 0.01 <= first["seconds"] < 0.3


def test_a_failing_solver_gives_status_1_and_the_other_results(cli, tmp_path):
    (tmp_path / "sizes").write_text("0 2")
    done = cli("solve", "chatty.py", "sizes", "--jobs", 1, status=1)
    assert "sizes#2: value 0.05" in done.stdout
    assert "ZeroDivisionError" in done.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("learn", "PROBLEM"),
        ("learn tsp --budget many", "--budget"),
        ("learn tsp --jobs 0", "--jobs"),
        ("learn knapsak", "did you mean 'knapsack'"),
        ("learn mine.py:Planted --hold-out smal", "did you mean 'small'"),
        ("learn mine.py:Planted --jobs 1 --out sizes/study", "sizes is a file"),
        ("learn broken.py --option size=big", "broken.py:5: ValueError"),
        ("learn broken.py", "broken.py:7: FileNotFoundError"),
        ("show nowhere", "nowhere holds no study"),
        ("learn mine", "did you mean 'mine.py'"),
        ("solve mine.py:Planted nowhere", "nowhere: no such file"),
        ("solve mine.py:Planted mine.py", "mine.py: ValueError"),
    ],
)
@pytest.mark.slow
def test_bad_input_gives_status_2_and_one_line(cli, command, cause):
    done = cli(*command.split(), "--json", status=2)
    assert not done.stdout
    [line] = done.stderr.splitlines()
    assert cause in line


def test_list_goes_on_past_a_broken_package(monkeypatch, caplog):
    targets = {"broken": "toys:Missing", "planted": "toys:Planted"}
    entries = {name: EntryPoint(name, target, "") for name, target in targets.items()}
    monkeypatch.setattr(listing, "installed_problems", lambda: entries)
    [[problem]] = json_lines(CliRunner().invoke(listing.list_problems, ["--json"]))
    assert (problem["name"], problem["heuristics"]) == ("planted", ["optimum"])
    assert "broken" in caplog.text


@pytest.mark.slow
def test_list_names_the_built_in_problems(cli):
    names = {line.split()[0] for line in cli("list").stdout.splitlines()}
    assert names >= {"vertex-cover", "tsp", "knapsack"}


@pytest.mark.parametrize(
    ("source", "suffix", "options", "cause"),
    [
        ("x = 1\ndef f(:", "", [], r"own\.py:2: invalid syntax"),
        ("import teacher\nteacher.Real(1, 0, default=0)", "", [], r"own\.py:2: Real"),
        ("\n\nimport absent", "", [], r"own\.py:3: ModuleNotFoundError"),
        ("class Mine: pass", ":Mine", [], "subclass of teacher.Problem"),
        ("class Mine: pass", "", [], "has no subclass of teacher.Problem"),
        ("from toys import *", ":Plantd", [], "did you mean 'Planted'"),
        ("from toys import *", "", [], r"write .*own\.py:Class"),
        ("from toys import *", ":Planted", ["sprad=1"], "its options .*: spread"),
    ],
)
def test_a_mistake_in_a_problem_file_is_named(
    tmp_path, monkeypatch, source, suffix, options, cause
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        find_problem(f"{tmp_path / 'own.py'}{suffix}", options)
    del sys.modules["own"]


class Mixed(toys.Planted):
    space = Space(
        {
            "kind": Categorical(["1", "plain", None, True], default="plain"),
            "count": Integer(1, 9, default=1),
            "rate": Real(0, 1, default=0.5),
            "rule": Formula(["a"], default="a"),
        },
        conditions={"rate": "count > 5"},
    )
    heuristics = {"many": {"count": 9}}


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("kind=1", "1"),
        ("kind=None", None),
        ("kind=True", True),
        ("rate = .25", 0.25),
        ("rule=a==1", "a == 1"),
    ],
)
def test_set_changes_one_gene_of_the_heuristic_in_use(setting, value):
    heuristic = find_heuristic(Mixed(), "many", [setting]).plain()
    assert (heuristic[setting[:4]], heuristic["count"]) == (value, 9)


@pytest.mark.parametrize(
    ("using", "setting", "cause"),
    [
        ("mny", "count=2", "did you mean 'many'"),
        (None, "count", "NAME=VALUE"),
        (None, "cont=2", "did you mean 'count'"),
        (None, "count=2.5", "whole number"),
        (None, "rate=0.1", "no effect unless count > 5"),
    ],
)
def test_a_mistake_in_using_or_set_is_named(using, setting, cause):
    with pytest.raises(InputError, match=cause):
        find_heuristic(Mixed(), find_source(Mixed(), using or "baseline"), [setting])


WRITING = """
from teacher import Outcome
from toys import Planted

class Writing(Planted):
    writes = [".txt", ".csv"]

    def read(self, path):
        return [path.read_text()]

    def solve(self, heuristic, instance, seed):
        return Outcome(1, solution=[3, 4]) if instance else Outcome(status="unsolved")

    def write(self, instance, solution, path):
        path.write_text(f"{instance} {solution} {path.suffix}")
"""


def test_a_problem_writes_its_solution_to_each_file_and_replaces_none(tmp_path, monkeypatch):
    def run(command, *arguments):
        return CliRunner().invoke(teacher, [command, "saving.py", "--jobs", "1", *arguments])

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    for name, text in {"saving.py": WRITING, "in": "one", "none": ""}.items():
        (tmp_path / name).write_text(text)
    assert run("solve", "in", "--out", "a.txt", "--out", "a.csv").exit_code == 0
    assert run("multistart", "in", "--restarts", "2", "--out", "b.txt").exit_code == 0
    for arguments, cause in [
        (["in", "--out", "a.txt"], "exists; give --force"),
        (["in", "--out", "c.png"], "must end in .txt, .csv"),
        (["in", "in", "--out", "c.txt"], "one instance's solution"),
        (["none", "--out", "a.txt", "--force"], "no solution was found"),
    ]:
        assert cause in str(run("solve", *arguments).exception)
    written = {f.name: f.read_text() for f in tmp_path.iterdir() if f.suffix in (".txt", ".csv")}
    assert written == {name: f"one [3, 4] {name[1:]}" for name in ("a.txt", "a.csv", "b.txt")}


@pytest.mark.parametrize("command", ["solve", "multistart"])
@pytest.mark.slow
def test_a_solution_is_saved_though_nobody_reads_the_output(tmp_path, command):
    (tmp_path / "saving.py").write_text(WRITING)
    (tmp_path / "in").write_text("one")
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    arguments = ["-m", "teacher", command, "saving.py", "in", "--out", "a.txt", "--jobs", "1"]
    subprocess.run([sys.executable, *arguments], cwd=tmp_path, stdout=writing_end, timeout=300)
    os.close(writing_end)
    assert (tmp_path / "a.txt").read_text() == "one [3, 4] .txt"
