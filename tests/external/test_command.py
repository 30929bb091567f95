"""A Command: what the program is given, and what is read back."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teacher import Categorical, Command, Formula, InputError, Integer, Real, Space, learn, load
from teacher.evaluation.job import Task, job_of
from teacher.evaluation.workers import Workers
from teacher.report.page import html_report
from teacher.results.display.notebook import study_html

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
    (tmp_path / "form").write_text("kind {kind}\nq0 {q0}")
    seen = []
    problem = Command(
        command=["sh", "-c", 'ls; cat in/copy conf; echo "$TIDY$Q"; touch litter', "{flag}"],
        files={
            "in/copy": {"copy": "{instance}", "text": "{instance.stem}\n"},
            "conf": {"template": "form", "text": "end\n"},
        },
        environment={"TIDY": "{tidy}", "Q": "{q0}"},
        measures={"n": lambda output, scratch: seen.append((output, scratch)) or 1},
        space=MIXED,
        folder=tmp_path,
    )
    for _ in range(2):
        problem.solve(MIXED.default, tmp_path / "a b.txt", 1)
    assert [output for output, _ in seen] == ["conf\nin\ncopied\na b\nkind as\nend\ntrue\n"] * 2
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
        (r"""printf '{"a": 1}\nlog\n{\n "a": 5,\n "b": [\n  {"a": 2}\n ]\n}'""", {"json": "a"}, 5),
        (r"printf 'cost 9\rcost 6\n'", r"^cost (\S+)", 6),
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


def test_a_function_that_fails_is_named_with_its_line_below_the_output():
    error = outcome_of("echo oops", measures={"cost": lambda output, _: float(output)}).error
    assert re.search(r"\| oops\n.*\n.*cost: .*test_command.py:\d+: ValueError", error)


@pytest.mark.slow
def test_a_run_that_is_killed_with_its_worker_leaves_no_scratch_folder(tmp_path):
    problem = shell('touch litter; pwd > "{folder}/seen"; sleep 600', folder=tmp_path)
    with Workers(job_of(problem), 1, timeout=2) as workers:
        (result,) = workers.results([Task(0, SPACE.default, 0, 0, 1)])
    assert result.status == "failed" and not Path((tmp_path / "seen").read_text().strip()).exists()


@pytest.mark.slow
def test_a_run_near_its_cutoff_does_not_keep_a_study_from_resuming(tmp_path):
    script = '[ -e "{folder}/busy" ] && while :; do :; done; echo {seed}'
    problem = shell(script, folder=tmp_path, measures={"cost": "(.)"}, cutoff=0.02)

    def statuses():
        return {run.status for run in learn(problem, budget=20, path=tmp_path / "s", n_jobs=1).runs}

    before = statuses()
    (tmp_path / "busy").touch()
    assert "finished" in before and statuses() == before
    shutil.rmtree(tmp_path / "s")
    assert statuses() == {"unsolved"}
    (tmp_path / "busy").unlink()
    assert statuses() == {"unsolved"}


@pytest.mark.parametrize("edited", ["program", "script.py", "base.par", "log.txt"])
def test_a_timed_study_notices_a_new_program_but_not_what_the_program_writes(tmp_path, edited):
    for name in ("program", "script.py", "base.par", "log.txt"):
        (tmp_path / name).write_text("#!/bin/sh\n")
    (tmp_path / "program").chmod(0o755)
    command = ["./program", "{folder}/script.py", "{folder}/log.txt", "{x}"]
    files = {"par": {"copy": "base.par"}}
    problem = Command(command=command, files=files, space=SPACE, folder=tmp_path)
    before = problem.fixed_settings()
    (tmp_path / edited).write_text("#!/bin/sh\ntrue\n")
    assert (problem.fixed_settings() == before) == (edited == "log.txt")


@pytest.mark.slow
def test_a_blank_choice_and_the_command_line_are_shown_in_text_and_html():
    space = Space({"flag": Categorical(["", "<b>"], default="")})
    command = ["sh", "-c", "echo $((2 - $# + {seed} % 2))", "sh", "{flag}"]
    study = learn(Command(command=command, space=space, measures={"n": "(.)"}), budget=90, n_jobs=1)
    assert re.search('flag +"" +<b>', str(study))
    for page in (html_report(study), study_html(study)):
        assert re.search("To run the pick:</p>\n<pre>sh -c .*&lt;b&gt;.*</pre>", page)


def test_exit_codes_and_output_that_means_no_solution():
    assert outcome_of("exit 20", exit_codes=[10, 20]).value["cpu_time"] > 0
    assert outcome_of("exit 0", exit_codes=[10, 20]).status == "failed"
    assert outcome_of("echo INFEASIBLE; exit 1", unsolved="^INFEAS").status == "unsolved"


def test_a_cutoff_is_a_penalty_for_time_and_no_solution_for_anything_else():
    busy, cost = "echo 1; while :; do :; done", {"cost": r"(\d)"}
    for given_, value in [
        ({}, 0.2),
        ({"objective": "wall_time", "penalty": 2}, 0.04),
        ({"measures": cost, "penalty": 1}, 0.02),
        ({"measures": cost}, None),
    ]:
        result = job_of(shell(busy, cutoff=0.02, **given_)).run(Task(0, SPACE.default, 0, 0, 1))
        assert (result.status, result.value) == ("censored" if value else "unsolved", value)


@pytest.mark.parametrize(
    ("script", "cause"),
    [("echo", "output"), ("exit 3", "error"), ("kill -9 $$", "crash"), ("sleep 9", "timeout")],
)
def test_a_run_with_no_result_has_a_cause(script, cause):
    settings = {"measures": {"cost": "(.)"}, "cutoff": 0.05}
    assert outcome_of(script, **settings).cause == cause


def test_a_run_that_is_cut_off_has_nothing_to_hold_against_a_bound():
    settings = {"measures": {"size": "(.)"}, "objective": "cpu_time", "at_most": {"size": 1}}
    assert outcome_of("while :; do :; done", cutoff=0.02, **settings).status == "unsolved"


def test_only_stated_threads_replace_the_users_own(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    for stated, threads in [
        ({}, 8),
        ({"threads": 1}, 1),
        ({"threads": 2, "environment": {"OMP_NUM_THREADS": "3"}}, 3),
    ]:
        outcome = outcome_of("printenv OMP_NUM_THREADS", measures={"n": "(.+)"}, **stated)
        assert outcome.value == {"n": threads}
    assert shell("true", threads=2).how_to_run(SPACE.default).startswith("OMP_NUM_THREADS=2 sh")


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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_formula_is_learned_through_a_program():
    problem = Command(
        command=["awk", "BEGIN { a = 3; b = 5; print 1 + (({rule}) - 8) ^ 2 }"],
        space=Space({"rule": Formula(["a", "b"], default="a", operators=["+", "*"])}),
        measures={"cost": r"(\S+)"},
    )
    assert learn(problem, budget=100, n_jobs=1).pick["rule"](a=3, b=5) == pytest.approx(8, abs=0.5)
