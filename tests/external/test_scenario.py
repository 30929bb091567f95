"""TOML scenarios, `teacher check` and `teacher new`."""

import json
import re

import pytest

from teacher import InputError, SolverError, learn
from teacher.cli.dry_run import dry_run
from teacher.cli.problems import find_problem
from teacher.external.scenario import Scenario
from toys import Planted

SCENARIO = """\
command = ["./solve it", "{instance}", "--rate={rate}", "{seed}"]
hold_out = ["b"]
instances = "data [1]"

[space]
rate = { type = "real", low = 0, high = 1, default = 0.5 }

[measures]
cost = 'cost: (\\S+)'
"""
SOLVER = '#!/bin/sh\necho >> "$(dirname "$0")/calls"\necho "cost: $(cat "$1")${2#*=0}"\n'
OVERLAPPING = 'instances = { a = "*/*/*.txt", b = "*/b/*" }'
FILES = ("a/1 $(x).txt", "a/deep/2.txt", "a/README", "a/.hidden", "b/3.txt", "loose")


@pytest.fixture
def scenario(tmp_path):
    for name in FILES:
        (file := tmp_path / "data [1]" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("4" + "\n" * FILES.index(name))  # or they would be one instance
    (tmp_path / "empty").mkdir()
    (tmp_path / "solve it").write_text(SOLVER)
    (tmp_path / "solve it").chmod(0o755)

    def write(old="", new=""):
        assert old in SCENARIO
        (tmp_path / "s.toml").write_text(SCENARIO.replace(old, new, 1))
        return str(tmp_path / "s.toml")

    return write


def families(path, *options):
    subdomains = find_problem(path, options).subdomains()
    return {s.name: (s.role, [file.name for file in s.instances]) for s in subdomains}


def tried(problem):
    return dry_run(problem, budget=100, seed=0, jobs=1, timeout=None, memory=None)


def test_subfolders_globs_and_lists_become_subdomains(scenario, caplog):
    both = {"a": ("learn", ["1 $(x).txt", "2.txt"]), "b": ("test", ["3.txt"])}
    assert families(scenario()) == both
    assert "README" in caplog.text and "loose" in caplog.text
    table = '{ a = "*/a/**/*.txt", b = { files = ["data [1]/b/3.txt"], weight = 2 } }'
    assert families(scenario('"data [1]"', table)) == both
    flat = families(scenario(), "instances=data [1]/b", "hold_out=[]")
    assert flat == {"all": ("learn", ["3.txt"])}


@pytest.mark.slow
def test_the_option_cannot_hold_out_a_file_that_is_learned_on(scenario, cli):
    path = scenario('hold_out = ["b"]\ninstances = "data [1]"', OVERLAPPING)
    done = cli("learn", path, "--hold-out", "b", status=2)
    assert "3.txt is held out in 'b', but 'a' has the same" in done.stderr


def test_a_file_saved_on_windows(scenario, tmp_path):
    expected = families(path := scenario())
    (tmp_path / "s.toml").write_text(SCENARIO, encoding="utf-8-sig", newline="\r\n")
    assert families(path) == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("hold_out", "holdout", ":2: holdout: unknown key 'holdout'; did you mean 'hold_out'"),
        ("high", "hihg", ":6: space.rate.hihg: .* did you mean 'high'"),
        ("type", "tpye", ":6: .* did you mean 'type'"),
        (", default = 0.5", "", ":6: space.rate: `default` is missing"),
        ("0.5 }", '0.5, when = "speed > 1" }', ":5: space: .*speed"),
        ("./solve it", "no-such-solver", ":1: command: the program 'no-such-solver' is not on"),
        ("./solve it", "solve it", ":1: .* write ./solve it"),
        ("./solve it", "./s.toml", ":1: .* is not executable"),
        ('"data [1]"', '"empty"', ":3: instances: the folder .*empty holds no instances"),
        ('"data [1]"', '{ a = "*.cnf" }', r":3: instances.a: no file matches .*\*.cnf"),
        ('"data [1]"', '""', ":3: instances: is empty"),
        ('["b"]', '["c"]', ":2: hold_out: unknown subdomain to hold out 'c'"),
        ("{rate}", "{rat}", ":1: command: unknown placeholder 'rat'; did you mean 'rate'"),
        ("{rate}", "1", ":1: command: nothing passes on rate"),
        ('"{instance}", ', "", ":3: instances: .*{instance}"),
        ('"{seed}"', '"s.toml"', ":1: .*write {folder}/s.toml"),
        ('"{seed}"', '">", "log"', ":1: .*needs a shell"),
        ('"{seed}"', '"{cutoff}"', "cutoff: .* above 0, not None"),
        (SCENARIO.splitlines()[0], 'command = "solver {rate}"', ":1: command: must be a list"),
        ("(\\S+)", "\\S+", ":9: measures.cost: the pattern needs one group"),
        ("(\\S+)", "(\\S+", ":9: .* not a regular expression"),
        ("'cost: (\\S+)'", '"cost: (\\S+)"', "line 9.* single quotes"),
        ("[measures]", "[measures]\ncutoff = 5", ":9: .*move it above the first"),
        ("hold_out", 'objective = "cots"\nhold_out', ":2: .* did you mean 'cost'"),
        ("hold_out", "exit_codes = 10\nhold_out", ":2: exit_codes: must be a list"),
        ("hold_out", 'maximize = "yes"\nhold_out', "`maximize` must be True or False"),
    ],
)
def test_a_mistake_is_named_with_its_line(scenario, old, new, cause):
    with pytest.raises(InputError, match=f"s.toml.*{cause}"):
        families(scenario(old, new))


@pytest.mark.parametrize("budget", [100, 5000])
def test_a_pattern_that_never_matches_stops_a_study_after_three_runs(scenario, tmp_path, budget):
    with pytest.raises(SolverError, match=r"(?s)\| cost: 4.*no line matches 'price"):
        learn(find_problem(scenario("'cost:", "'price:")), budget=budget, n_jobs=1)
    assert (tmp_path / "calls").read_text() == "\n" * 3


@pytest.mark.slow
def test_check_shows_the_command_and_what_was_read(scenario, cli, tmp_path):
    report = json.loads(cli("check", scenario(), "--json", "--jobs", 2, "--budget", 100).stdout)
    a, b = report["trials"]
    assert (a["value"], b["role"], b["instance"]) == (4.5, "test", "3.txt")
    assert f"'{tmp_path}/data [1]/b/3.txt' --rate=0.5 {b['seed']}" in b["detail"]
    assert report["seconds"] == pytest.approx(100 * a["seconds"] / 2)
    assert (report["repeats"], report["seed_matters"], report["faults"]) == (True, False, [])
    failed = cli("check", scenario("'cost:", "'price:"), "--jobs", 1, status=1)
    assert "| cost: 4.5" in failed.stdout and "no line matches 'price" in failed.stderr


@pytest.mark.slow
def test_learn_says_why_it_begins_afresh(scenario, cli, tmp_path):
    command = "learn", scenario(), "--jobs", 1, "--budget", 30, "--option", "noise=timed"
    assert "afresh" not in cli(*command).stderr
    (tmp_path / "solve it").write_text(SOLVER + "# rebuilt\n")
    assert re.search("afresh in runs/s-.*-2, because .*`program` differs", cli(*command).stderr)


def test_check_finds_a_wrong_claim_about_seeds():
    class Drifting(Planted):
        calls = 0

        def solve(self, heuristic, instance, seed):
            self.calls += 1
            return self.calls

    class Seeded(Planted):
        noise = "none"

        def solve(self, heuristic, instance, seed):
            return seed

    assert not tried(Planted()).faults
    assert re.match('one seed gave .* noise = "timed"', tried(Drifting()).faults[0])
    assert "the seed changes the result" in tried(Seeded()).faults[0]


@pytest.mark.parametrize(("name", "file"), [("2 my-idea", "2 my-idea.py"), ("a.toml", "a.toml")])
@pytest.mark.slow
def test_a_starter_runs_as_it_is_and_replaces_nothing(cli, tmp_path, name, file):
    cli("new", name)
    assert "exists" in cli("new", name, status=2).stderr
    problem = find_problem(str(tmp_path / file))
    assert not tried(problem).faults
    assert learn(problem, budget=240, validation=0.2, n_jobs=1).verdict == "better"


def test_a_python_file_may_hold_a_made_command(tmp_path):
    (tmp_path / "made.py").write_text(
        "from teacher import Command, Real, Space\n"
        "mine = Command(command=['true', '{x}'], space=Space({'x': Real(0, 1, default=1)}))"
    )
    for name in ("made.py", "made.py:mine"):
        assert find_problem(str(tmp_path / name)).objective == "cpu_time"


def test_a_scenario_is_titled_by_its_file(tmp_path):
    space = 'space.x = { type = "real", low = 0, high = 1, default = 0 }'
    (tmp_path / "mine.toml").write_text(f'command = ["echo", "{{x}}"]\n{space}')
    assert Scenario(tmp_path / "mine.toml").title == "mine.toml"
