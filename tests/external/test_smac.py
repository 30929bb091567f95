"""Scenarios of SMAC, ParamILS and AClib."""

import json
import math

import pytest

from teacher import Cause, InputError, export, learn
from teacher.cli.problems import find_problem

SCENARIO = """
algo = sh wrapper.sh   # a comment
paramfile = params.pcs
execdir = .
run_obj = runtime
overall_obj = mean10
cutoff_time = 5
runcount-limit = 150
instance_file = train.txt
test_instance_file = test.txt
feature_file = features.csv
outdir = out
"""
# Its run time is least at x = 2.
WRAPPER = """echo "$@" > arguments
awk -v cutoff="$3" -v seed="$5" -v x="$7" 'BEGIN {
    time = 0.5 + (x - 2) ^ 2 / 10 + seed % 10 / 100
    printf "Result for SMAC: %s, %f, 0, %f, %s\\n", time < cutoff ? "SAT" : "TIMEOUT", time, x, seed
}'
"""


@pytest.fixture
def scenario(tmp_path):
    def written(more="", **files):
        usual = {
            "scenario.txt": SCENARIO + more,
            "wrapper.sh": WRAPPER,
            "params.pcs": "x [0, 10] [8]\nkind {a, b} [a]\ny [1, 9] [3]i\ny | kind in {b}",
            "train.txt": "".join(f"train-{n} SAT\n" for n in range(20)),
            "test.txt": "".join(f"test-{n}\n" for n in range(12)),
            "features.csv": "instance, size, ratio\ntrain-0, 10, -512\n",
        }
        for name, text in usual.items():
            (tmp_path / name).write_text(files.get(name.partition(".")[0], text))
        return find_problem(str(tmp_path / "scenario.txt"))

    return written


def one_run(problem, **cap):
    instance = next(iter(problem.subdomains()[0].instances.values()))
    return problem.solve(problem.space.default, instance, 7, **cap)


@pytest.mark.slow
def test_a_scenario_runs_unchanged(scenario):
    problem = scenario()
    assert (problem.cutoff, problem.penalty, problem.budget) == (5, 10, 150)
    assert [(s.role, len(s.instances)) for s in problem.subdomains()] == [
        ("learn", 20),
        ("test", 12),
    ]
    assert "outdir" in problem.notes[-1]
    study = learn(problem, n_jobs=1)
    assert study.verdict == "better" and abs(study.best["x"] - 2) < 1.5
    assert export(study, "options").startswith(f"-x {study.best['x']} -kind ")


def test_the_wrapper_is_told_its_cap_and_only_active_parameters(scenario, tmp_path):
    assert one_run(scenario(), cap=1.5).status == "censored"
    assert (tmp_path / "arguments").read_text() == "train-0 SAT 1.5 2147483647 7 -x 8.0 -kind a\n"


def test_aclibs_protocol(scenario, tmp_path):
    result = 'Result of this algorithm run: {"status": "SUCCESS", "cost": 3, "runtime": 0.5}'
    problem = scenario(wrapper=f"# --instance --config\necho \"$@\" > arguments; echo '{result}'")
    assert one_run(problem).value == {"runtime": 0.5, "quality": 3}
    told = "--instance train-0 --cutoff 5.0 --seed 7 --config -x 8.0 -kind a\n"
    assert (tmp_path / "arguments").read_text() == told


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("Result for ParamILS: UNSAT, 1, 0, 0, 7, more, text", "finished", None),
        ("Result of this algorithm run: timeout, 5, 0, 0, 7", "censored", None),
        ("Result for SMAC: CRASHED, 0, 0, 0, 7", "failed", Cause.ERROR),
        ("Result for SMAC: MEMOUT, 0, 0, 0, 7", "failed", Cause.MEMORY),
        ("Result for SMAC: SAT, -1, 0, 0, 7", "failed", Cause.OUTPUT),
        ("Result for SMAC: SAT, 1", "failed", Cause.OUTPUT),
        ("SAT", "failed", Cause.OUTPUT),
    ],
)
def test_results(scenario, line, status, cause):
    outcome = one_run(scenario(wrapper=f"echo '{line}'"))
    assert (outcome.status, outcome.cause) == (status, cause)


@pytest.mark.parametrize(("written", "k"), [("mean", 1), ("PAR2", 2), ("MEAN1000", 1000)])
def test_par_k(scenario, written, k):
    assert scenario(f"intraInstanceObj = {written}").effort_rules().penalty == k


@pytest.mark.slow
def test_quality(scenario):
    problem = scenario("runObj = QUALITY\ndeterministic = true")
    assert (problem.noise, problem.effort_rules().cutoff) == ("none", None)
    assert learn(problem, budget=60, n_jobs=1).pick["x"] < 4


@pytest.mark.parametrize("listed", ["11 a\n12 a\n13 b\n", '"a"\n\n"b"\n', '"1","a"\n"2","b"'])
def test_instance_files(scenario, listed):
    assert list(scenario(train=listed).subdomains()[0].instances) == ["a", "b"]


def test_features(scenario):
    problem = scenario()
    first, second, *_ = map(problem.features, problem.subdomains()[0].instances.values())
    assert first["size"] == 10 and math.isnan(first["ratio"]) and math.isnan(second["size"])
    with pytest.raises(InputError, match=r"features\.csv:2: expected an instance and 1 numbers"):
        scenario(features="instance,size\na,1,5")


def test_paths_may_start_above_the_scenario_as_in_aclib(scenario, tmp_path):
    scenario()
    (below := tmp_path / "scenarios" / "sat").mkdir(parents=True)
    (tmp_path / "scenario.txt").rename(below / "scenario.txt")
    assert one_run(find_problem(str(below))).status == "finished"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cutoff_time = soon", "scenario.txt:13: cutoff_time: 'soon' is not a number"),
        ("cutoff_time = max", "needs a cutoff_time"),
        ("overall_obj = median", "median is not mean"),
        ("run_obj = runlength", "must be runtime or quality"),
        ("instance_file = lost.txt", "lost.txt is not found"),
        ("algo = ./lost", "does not exist"),
    ],
)
def test_mistakes_are_named(scenario, line, cause):
    with pytest.raises(InputError, match=cause):
        scenario(line)


@pytest.mark.slow
def test_the_first_of_several_limits_ends_the_study(scenario, cli):
    scenario("runcount_limit = 40\nwallclock_limit = 600")
    assert 0 < json.loads(cli("learn", "scenario.txt", "--json").stdout)["runs"] <= 40
