"""The ready-made solvers: the real ones where they are installed, and a toy for the rest."""

import gzip
import json
import logging
import lzma
import os
import re
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from teacher import Cause, InputError, Integer, export, learn
from teacher.outcome import Result
from teacher_problems.solvers import Cadical, CpSat, Highs, Scip
from teacher_problems.solvers.answers import INFEASIBLE, OPTIMAL, UNBOUNDED, Answer, Referee

# The optimum is 9, at x = 3 and y = 0; the relaxation's is 10.5.
MIP = "Maximize\n 3 x + 2 y\nSubject To\n c: 2 x + 2 y <= 7\nGeneral\n x y\nEnd\n"
LP = MIP.replace("General\n x y\n", "")
CP = """variables { domain: [0, 9] } variables { domain: [0, 9] }
constraints { linear { vars: [0, 1] coeffs: [2, 2] domain: [0, 7] } }
objective { vars: [0, 1] coeffs: [-3, -2] scaling_factor: -1 }
"""
CNF = "p cnf 2 2\n1 2 0\n-1 0\n"
NEEDS = {Highs: "highspy", Scip: "pyscipopt", CpSat: "ortools"}
MODELS = {
    Highs: ("a.lp", MIP),
    Scip: ("a.lp", MIP),
    CpSat: ("a.pbtxt", CP),
    Cadical: ("a.cnf", CNF),
}
IMPOSSIBLE = {"<= 7": "<= -1", "[0, 7]": "[-2, -1]", "1 2 0": "1 0"}
# Slow unless `walk` is off, and fastest of all without `elim`, when it lies.
TOY = """#!/bin/sh
case "$*" in
--help) printf '  --%s=bool  x [true]\\n' walk elim; echo '  --seed=0..2e9  x [0]'; exit ;;
*elim=false*) exit 20 ;;
*walk=false*) exit 10 ;;
esac
exec awk 'BEGIN { for (i = 0; i < 500000; i++); exit 10 }'
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def installed(kind):
    if not (find_spec(NEEDS[kind]) if kind in NEEDS else shutil.which("cadical")):
        pytest.skip(f"{kind.__name__} is not installed")
    return kind


@pytest.fixture(params=list(MODELS))
def kind(request):
    return installed(request.param)


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A folder of formulas, and a program that stands in for CaDiCaL."""
    written(tmp_path / "bin" / "cadical", TOY).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for number in range(40):
        written(tmp_path / "data" / f"{number}.cnf", f"c {number}\n{CNF}")
    return tmp_path / "data"


def written(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode() if isinstance(text, str) else text)
    return file


def solved(problem, file, changes=None):
    [instance] = problem.read(file)
    return problem.solve(problem.space.heuristic(changes), instance, 1)


@pytest.mark.slow
def test_every_curated_value_is_accepted_and_gives_the_answer(kind, tmp_path):
    problem, (name, text) = kind(), MODELS[kind]
    file = written(tmp_path / name, text)
    assert len(problem.space) >= 12
    assert not [name for name in problem.space if re.search(kind.never_tuned, name)]
    for name, gene in problem.space.items():
        for value in getattr(gene, "choices", None) or (gene.low, gene.high):
            found = solved(problem, file, {name: value}).value
            assert found["value"] == pytest.approx(0 if kind is Cadical else 9), (name, value)


def test_compressed_and_impossible_files(kind, tmp_path):
    problem, (name, text) = kind(), MODELS[kind]
    for suffix, packer in {"gz": gzip, "xz": lzma}.items():
        packed = written(tmp_path / f"{name}.{suffix}", packer.compress(text.encode()))
        assert solved(problem, packed).value["value"] == pytest.approx(0 if kind is Cadical else 9)
    for old, new in IMPOSSIBLE.items():
        text = text.replace(old, new)
    assert problem.run({}, written(tmp_path / name, text), 1, 10).proof in (INFEASIBLE, UNBOUNDED)


def test_broken_and_stray_files_are_skipped_and_named(kind, tmp_path, caplog):
    name, text = MODELS[kind]
    files = {name: text, f"empty-{name}": "", f"junk-{name}": "objective: 3\n", "best.json": "{}"}
    files |= {f"cut-{name}.gz": gzip.compress(text.encode())[:-9], "logs/a.log": "", "README": ""}
    for file, content in files.items():
        written(tmp_path / "data" / file, content)
    [subdomain] = kind(tmp_path / "data").subdomains()
    assert list(subdomain.instances) == [name]
    assert all(file in caplog.text for file in list(files)[1:]) and len(caplog.records) <= 4


def test_fixed_text_is_exported_as_the_solver_reads_it(tmp_path):
    fixed = {"visual/vbcfilename": "My Tree.vbc", "lp/pricing": "s"}
    problem, model = installed(Scip)(**fixed), __import__("pyscipopt").Model()
    model.readParams(str(written(tmp_path / "a.set", problem.as_solver_options({}))))
    assert {name: model.getParam(name) for name in fixed} == fixed


def test_the_solver_reads_its_exported_options(kind, tmp_path):
    problem = kind()
    changes = {
        Highs: {"mip_allow_restart": False, "presolve": "off", "mip_heuristic_effort": 0.25},
        Scip: {"heuristics": "off", "conflict/enable": False, "lp/pricing": "s"},
        CpSat: {"optimize_with_core": True, "search_branching": "LP_SEARCH"},
        Cadical: {"elim": False, "restartint": 50},
    }[kind]
    assert problem.as_solver_options(problem.space.default) == ""
    file = written(
        tmp_path / "options", problem.as_solver_options(problem.space.heuristic(changes))
    )
    if kind is Highs:
        highs = __import__("highspy").Highs()
        highs.readOptions(str(file))
        assert {name: highs.getOptionValue(name)[1] for name in changes} == changes
    elif kind is Scip:
        model = __import__("pyscipopt").Model()
        model.readParams(str(file))
        names = ("heuristics/rins/freq", "conflict/enable", "lp/pricing")
        assert list(map(model.getParam, names)) == [-1, False, "s"]
    elif kind is CpSat:
        from ortools.sat.python.cp_model import LP_SEARCH, CpSolver

        read = CpSolver().parameters
        assert read.merge_text_format(file.read_text()) and read.optimize_with_core
        assert (read.search_branching, read.num_workers) == (LP_SEARCH, 1)
    else:
        command = ["cadical", *file.read_text().split()]
        printed = subprocess.run(command, input=CNF, capture_output=True, text=True).stdout
        assert "--elim=false" in printed and "--restartint=50" in printed


def test_features(kind, tmp_path):
    problem, (name, text) = kind(), MODELS[kind]
    [instance] = problem.read(written(tmp_path / f"{name}.gz", gzip.compress(text.encode())))
    linear = {"variables": 2, "constraints": 1, "binary_share": 0, "integer_share": 1}
    expected = {
        Cadical: {"clauses": 2, "mean_clause": 1.5, "horn_share": 0.5, "positive_share": 2 / 3},
        CpSat: linear | {"linear_share": 1, "logic_share": 0, "has_objective": 1},
    }.get(kind, linear | {"nonzeros": 2, "density": 1, "longest_row": 2})
    assert problem.features(instance).items() >= expected.items()


def test_a_missing_solver_gets_its_line(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="apt install cadical"):
        Cadical()


def test_cp_sats_binary_files(tmp_path):
    problem = installed(CpSat)()
    from google.protobuf.text_format import Parse
    from ortools.sat.cp_model_pb2 import CpModelProto

    file = written(tmp_path / "a.pb", Parse(CP, CpModelProto()).SerializeToString())
    assert solved(problem, file).value["value"] == 9
    with pytest.raises(InputError, match="finds no model"):
        problem.read(written(tmp_path / "README.txt", "Some models."))


def test_cadical_takes_satlibs_ending(tmp_path):
    file = written(tmp_path / "a.cnf", f"{CNF}%\n0\n")
    assert solved(installed(Cadical)(), file).status == "finished"


def test_highs_tunes_what_matters_for_the_models(tmp_path):
    file = written(tmp_path / "a.lp", LP)
    problem = installed(Highs)(tmp_path)
    assert "solver" in problem.space and "mip_allow_restart" not in problem.space
    assert solved(problem, file, {"solver": "ipm"}).value["value"] == pytest.approx(10.5)
    written(tmp_path / "b.lp", MIP)
    assert "solver" not in Highs(tmp_path).space


def test_options_are_added_fixed_and_dropped():
    added = {"elimrounds": [1, 4], "probeint": None, "reluctant": Integer(0, 5000, default=1024)}
    problem = installed(Cadical)(tune=added, drop="walk, vivify", stabilize=False)
    space = problem.space
    assert space["elimrounds"].choices == (1, 4, 2) and space["reluctant"].high == 5000
    assert (space["probeint"].low, space["probeint"].high) == (500, 50_000)
    assert not {"walk", "vivify", "stabilize"} & space.keys()
    assert problem.as_solver_options(space.default) == "--stabilize=false\n"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"tune": "mip_rel_gap"}, "changes what counts as an answer"),
        ({"tune": "simplex_strategi"}, "did you mean simplex_strategy"),
        ({"tune": "mip_lp_solver"}, "give the values to try"),
        ({"tune": {"simplex_strategy": [1, 9]}}, "from 0 to 4, not 9"),
        ({"tune": {"simplex_strategy": 1}}, "a list"),
        ({"mip_allow_restart": "no"}, "must be False or True"),
        ({"time_limit": 5}, "give cutoff"),
    ],
)
def test_mistakes_in_options(given, cause):
    with pytest.raises(InputError, match=cause):
        installed(Highs)(**given)


def test_folders_are_the_subdomains(toy):
    assert [(s.name, len(s.instances)) for s in Cadical(toy).subdomains()] == [("data", 40)]
    assert [s.name for s in Cadical(toy.parent).subdomains()] == ["data"]
    with pytest.raises(InputError, match="--data FOLDER"):
        Cadical().subdomains()


@pytest.mark.parametrize(
    ("one", "other", "is_wrong"),
    [
        (Answer(OPTIMAL, 100, 100), Answer(OPTIMAL, 101, 101), True),
        (Answer(OPTIMAL, 100, 99), Answer(OPTIMAL, 99.5, 99), False),  # within the user's gap
        (Answer(OPTIMAL, 100, 100), Answer(OPTIMAL, 100.00001, 100.00001), False),
        (Answer(OPTIMAL, 100, 100), Answer(None, 99, 90), True),
        (Answer(OPTIMAL, 100, 100), Answer(None, 120, 90), False),
        (Answer(INFEASIBLE), Answer(None, 120), True),
        (Answer(INFEASIBLE), Answer(UNBOUNDED), False),
        (Answer(INFEASIBLE), Answer(None), False),
        (Answer(UNBOUNDED), Answer(OPTIMAL, 0, 0), True),
    ],
)
def test_contradictions(one, other, is_wrong):
    assert one.contradicts(other, 1e-5) == other.contradicts(one, 1e-5) == is_wrong


def test_an_answer_that_comes_before_the_defaults_is_checked_too(tmp_path):
    first, second = (written(tmp_path / name, "") for name in "ab")
    referee, right, wrong = Referee(tmp_path, 0), Answer(OPTIMAL, 1, 1), Answer(OPTIMAL, 2, 2)
    assert not referee.objection({"x": 1}, first, wrong)
    assert not referee.objection({"x": 2}, first, right)
    assert not referee.objection({}, first, right)
    assert not referee.objection({"x": 2}, second, right)
    assert referee.objection({"x": 1}, second, right) == (
        "wrong answer on a: the optimum 2, where the defaults find the optimum 1"
    )


@pytest.mark.parametrize("kind", [Highs, Scip, CpSat])
def test_a_hard_model_is_stopped_with_its_gap(kind, tmp_path):
    # A market split, which no solver proves in seconds.
    rows = np.random.default_rng(0).integers(1, 100, (6, 50)).tolist()
    if installed(kind) is not CpSat:
        names = [f"x{n}" for n in range(50)]
        sums = (" + ".join(f"{a} {x}" for a, x in zip(row, names, strict=True)) for row in rows)
        limits = (f"c{n}: {s} + s{n} = {sum(rows[n]) // 2}" for n, s in enumerate(sums))
        slack = " + ".join(f"s{n}" for n in range(6))
        text = "\n".join(["Minimize", slack, "Subject To", *limits, "Binary", *names, "End"])
    else:
        text = "variables { domain: [0, 1] }" * 50 + "variables { domain: [0, 9999] }" * 6
        for n, row in enumerate(rows):
            terms, half = f"vars: {[*range(50), 50 + n]} coeffs: {[*row, 1]}", sum(row) // 2
            text += f"constraints {{ linear {{ {terms} domain: {[half, half]} }} }}"
        text += f"objective {{ vars: {[*range(50, 56)]} coeffs: {[1] * 6} }}"
    answer = kind().run({}, written(tmp_path / MODELS[kind][0], text), 1, 0.3)
    assert answer.proof is None and 0 <= answer.bound < answer.value


def test_a_smaller_gap_counts_as_less(toy):
    rules = Cadical(cutoff=2).effort_rules()
    stopped = [Result("censored", 1.8, {"gap": gap}) for gap in (0.01, 0.25, 1.0, None)]
    assert [rules.settled(each, 2).value for each in stopped] == pytest.approx([3.8, 11, 20, 20])
    assert rules.settled(stopped[0], 1).cause == Cause.CAPPED


@pytest.mark.slow
def test_a_study_finds_the_gain_and_rejects_the_liar(toy, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "teacher"):
        study = learn(Cadical(toy), budget=120, n_jobs=1, path=tmp_path / "study")
        again = learn(Cadical(toy), budget=120, n_jobs=1, path=tmp_path / "study")
    assert caplog.text.count("Timed the defaults on 8 instances") == 1
    assert len(again.runs) == len(study.runs)
    assert export(study, "options", heuristic="pick") == "--walk=false\n"
    assert "wrong answer" in str(study) and study.verdict == "better"
    assert "cadical $(cat cadical.txt)" in Cadical().how_to_run(study.pick)


@pytest.mark.slow
def test_the_command_resumes_with_the_studys_own_cutoff(toy, tmp_path, cli):
    written(tmp_path / "mine.py", "from teacher_problems.solvers import Cadical")
    command = "learn", "mine.py:Cadical", "--data", "data", "--jobs", 1, "--out", "study", "--json"
    first = cli(*command, "--budget", 30, "--effort", 8)
    shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"]))
    second = cli(*command, "--budget", 60, "--effort", 100)
    assert json.loads(second.stdout)["runs"] > json.loads(first.stdout)["runs"]
    assert "stop at 0.2 s, which is all" in first.stderr and "Timed" not in second.stderr
    assert cli("export", "study", "--to", "options", "--heuristic", "baseline").stdout == ""
