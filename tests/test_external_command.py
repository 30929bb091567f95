"""A Command: what the program is given, and what is read back."""

import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teacher import Categorical, Command, Formula, InputError, Integer, Real, Space, learn, load

SPACE = Space({"x": Real(0, 1, default=0.5)})
MIXED = Space(
    {
        "kind": Categorical(["as", "acs"], default="as"),
        "q0": Real(0, 1, default=0.9),
        "flag": Categorical(["", "--fast", ("--depth", 3), None], default=""),
        "tidy": Categorical([True, False], default=True),
    },
    conditions={"q0": "kind == 'acs'"},
)


def shell(script, **settings):
    return Command(command=["sh", "-c", script, "{x}"], **{"space": SPACE, **settings})


def outcome_of(script, **settings):
    return shell(script, **settings).solve(SPACE.default, None, 1)


def arguments(problem, **changes):
    return problem.launch(problem.space.heuristic(changes), "in", 7, Path("s")).arguments[1:]


@settings(max_examples=40)
@given(st.text("ab '\"$(){}`;|&*\\\n#é=-", min_size=1) | st.just("$(touch pwned) {seed}"))
def test_any_text_arrives_as_one_argument_and_is_printed_as_one(odd):
    seen = []
    problem = Command(
        command=["printf", r"%s\0", "{instance}", "--mode={mode}"],
        space=Space({"mode": Categorical([odd], default=odd)}),
        measures={"n": lambda output, scratch: seen.extend(output.split("\0")) or 1},
    )
    assert problem.solve(problem.space.default, odd, 1).status == "finished"
    assert seen == [odd, f"--mode={odd}", ""]
    assert shlex.split(problem.command_line(problem.space.default))[-1] == f"--mode={odd}"


def test_inactive_parameters_flags_and_the_rest():
    command = ["true", ["-q", "{q0}"], "{flag}", "{parameters}", "{{seed}}", '{"s":{seed}}', 5]
    problem = Command(command=command, space=MIXED, switch=["-{name}", "{value}"])
    end = ["-tidy", "true", "{seed}", '{"s":7}', "5"]
    assert arguments(problem) == arguments(problem, flag=None) == ["-kind", "as", *end]
    changed = arguments(problem, kind="acs", flag=("--depth", 3))
    assert changed == ["-q", "0.9", "--depth", "3", "-kind", "acs", *end]


def test_files_and_variables_are_made_in_a_folder_that_is_the_runs_own(tmp_path):
    (tmp_path / "a b.txt").write_text("copied")
    (tmp_path / "form").write_text("kind {kind}\nq0 {q0}\n")
    seen = []
    problem = Command(
        command=["sh", "-c", 'ls; cat in/copy conf; echo "$TIDY$Q"; touch litter', "{flag}"],
        files={
            "in/copy": {"copy": "{instance}", "text": "{instance.stem}\n"},
            "conf": {"template": "form"},
        },
        environment={"TIDY": "{tidy}", "Q": "{q0}"},
        measures={"n": lambda output, scratch: seen.append((output, scratch)) or 1},
        space=MIXED,
        folder=tmp_path,
    )
    for _ in range(2):
        problem.solve(MIXED.default, tmp_path / "a b.txt", 1)
    assert [output for output, _ in seen] == ["conf\nin\ncopied\na b\nkind as\ntrue\n"] * 2
    assert not any(scratch.exists() for _, scratch in seen)
    assert problem.command_line(MIXED.default).endswith("\n# conf: kind as")


def test_a_formula_as_text_and_as_code(tmp_path):
    space = Space({"rule": Formula(["a", "b"], default="a / b + 1")})
    problem = Command(command=["true", "{rule}"], files={"r.py": "{rule.python}"}, space=space)
    assert problem.launch(space.default, None, 1, tmp_path).arguments[1] == "a / b + 1"
    scope = {}
    exec((tmp_path / "r.py").read_text(), scope)
    assert scope["formula"](3.0, 0.0) == space.default["rule"](a=3, b=0)


@pytest.mark.parametrize(
    ("script", "measure", "value"),
    [
        ("echo cost 9; echo cost -1.5e2; echo cost 1 >&2", r"^cost (\S+)$", -150),
        ("""echo '{"a": {"b": 2}}'; echo '{"other": 1}'; echo '{oops'""", {"json": "a.b"}, 2),
        (r"""printf '{\n "a.b": 3\n}' > x.json""", {"json": "a.b", "file": "*.json"}, 3),
        ("echo cost 1; echo cost 4 > log", {"pattern": r"cost (\d)", "file": "log"}, 4),
    ],
)
def test_measures(script, measure, value):
    assert outcome_of(script, measures={"cost": measure}).value == {"cost": value}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo price 3", r"no line matches 'cost (\S+)' in standard output"),
        ("echo cost 3 >&2", "one does on standard error, which is never read"),
        ("echo cost 1,234", "'1,234' is not a finite number"),
        ("echo cost nan", "'nan' is not a finite number"),
        ("echo cost 3; exit 10", "exited with code 10, and exit_codes is [0]"),
        ("echo cost 3; kill -9 $$", "killed by signal 9"),
    ],
)
def test_a_failure_shows_the_command_its_output_and_the_cause(script, cause):
    outcome = outcome_of(script, measures={"cost": r"cost (\S+)"})
    printed = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert outcome.status == "failed" and cause in outcome.error.splitlines()[-1]
    assert script in outcome.error and f"| {printed.stdout}{printed.stderr}" in outcome.error


def test_exit_codes_and_output_that_means_no_solution():
    assert outcome_of("exit 20", exit_codes=[10, 20]).value["cpu_time"] > 0
    assert outcome_of("exit 0", exit_codes=[10, 20]).status == "failed"
    assert outcome_of("echo INFEASIBLE; exit 1", unsolved="^INFEAS").status == "unsolved"


def test_a_cutoff_is_a_penalty_for_time_and_no_solution_for_anything_else():
    busy, cost = "echo 1; while :; do :; done", {"cost": r"(\d)"}
    for given_, value in [
        ({}, {"cpu_time": 0.2}),
        ({"objective": "wall_time", "penalty": 2}, {"wall_time": 0.04}),
        ({"measures": cost, "penalty": 1}, {"cost": 0.02}),
        ({"measures": cost}, None),
    ]:
        outcome = outcome_of(busy, cutoff=0.02, **given_)
        assert (outcome.status, outcome.value) == ("censored" if value else "unsolved", value)


def test_a_run_that_is_cut_off_has_nothing_to_hold_against_a_bound():
    settings = {"measures": {"size": "(.)"}, "objective": "cpu_time", "at_most": {"size": 1}}
    assert outcome_of("while :; do :; done", cutoff=0.02, **settings).status == "unsolved"


def test_noise_follows_from_the_settings():
    cost = {"cost": "(.)"}
    assert shell("echo", measures=cost).noise == "none"
    assert shell("echo {seed}", measures=cost).noise == "seeded"
    assert shell("echo {seed}").noise == "timed"
    assert shell("echo", measures=cost, noise="timed").noise == "timed"


def test_a_misspelt_attribute_of_a_subclass_is_refused():
    class Mine(Command):
        command, space, exit_code = ["true", "{x}"], SPACE, [10]

    with pytest.raises(InputError, match="did you mean 'exit_codes'"):
        Mine()


def test_a_study_finds_the_optimum_and_keeps_the_picks_command_line(tmp_path):
    def problem(power):
        return Command(
            command=["awk", f"BEGIN {{ print ({{n}} - 7) ^ {power} + 1 + {{seed}} % 9 / 90 }}"],
            space=Space({"n": Integer(0, 20, default=15)}),
            measures={"cost": r"(\S+)"},
            noise="timed",
        )

    learn(problem(2), budget=120, path=tmp_path, n_jobs=1)
    study = load(tmp_path)
    assert study.best["n"] == 7 and "(7 - 7) ^ 2" in study.command_line
    assert str(study).endswith(f"To run the pick:\n{study.command_line}")
    assert study.plain()["command_line"] == study.command_line
    with pytest.raises(InputError, match="another study: its setting `command` differs"):
        learn(problem(4), budget=120, path=tmp_path, n_jobs=1)


def test_a_formula_is_learned_through_a_program():
    problem = Command(
        command=["awk", "BEGIN { a = 3; b = 5; print 1 + (({rule}) - 8) ^ 2 }"],
        space=Space({"rule": Formula(["a", "b"], default="a", operators=["+", "*"])}),
        measures={"cost": r"(\S+)"},
    )
    assert learn(problem, budget=100, n_jobs=1).pick["rule"](a=3, b=5) == pytest.approx(8, abs=0.5)
