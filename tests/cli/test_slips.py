"""What a newcomer gets wrong, and what teacher says about it."""

import time

import numba
import pytest

from teacher import Formula, InputError, Problem, Space, Subdomain, learn, load, read_subdomains
from teacher.cli.dry_run import dry_run
from teacher.cli.problems import find_problem
from teacher.errors import cause_of


class Plain(Problem):
    space = Space({"rule": Formula(["x"], default="x")})

    def subdomains(self):
        return [Subdomain("one", [1]), Subdomain("two", [2])]

    def solve(self, heuristic, instance, seed):
        return heuristic["rule"](x=instance)


def checked(solve=Plain.solve):
    return dry_run(type("Slip", (Plain,), {"solve": solve})(), budget=100, seed=0, jobs=2)


@pytest.mark.slow
def test_check_notices_a_formula_that_is_never_called():
    assert "never called" not in str(checked().advice)
    assert "never called heuristic['rule']" in str(checked(lambda self, h, i, s: i).advice)


@pytest.mark.slow
def test_check_names_a_shared_failure_once():
    found = checked(lambda self, heuristic, instance, seed: heuristic["rul"])
    assert found.faults == ["the baseline failed in one, two: KeyError: 'rul'"]


@pytest.mark.slow
def test_check_leaves_a_slow_first_call_out_of_its_estimate(tmp_path):
    def solve(self, heuristic, instance, seed):
        if not (warmed := tmp_path / str(instance)).exists():
            warmed.touch()
            time.sleep(0.4)
        return instance

    assert all(trial.seconds < 0.4 for trial in checked(solve).trials)


def test_a_kernel_that_is_given_the_formula_itself_names_the_way_out():
    with pytest.raises(TypeError, match=r"formula\.program"):
        numba.njit(lambda formula: 0)(Plain.space.default["rule"])


def test_the_parts_of_one_instance_are_not_read_as_several(tmp_path):
    problem = type("Pair", (Plain,), {"read": lambda self, path: ([1], [2])})()
    (tmp_path / "pair").touch()
    with pytest.raises(InputError, match="must return a list"):
        read_subdomains(problem, tmp_path / "pair")


def test_a_study_is_not_taken_for_its_parent_folder_or_its_problem(tmp_path):
    learn(Plain(), budget=30, n_jobs=1, path=tmp_path / "first")
    with pytest.raises(InputError, match=r"choose from .*first"):
        load(tmp_path)
    with pytest.raises(InputError, match="is a study"):
        find_problem(str(tmp_path / "first"))


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("timeout: no result in 1 s", "timeout: no result in 1 s"),
        ("$ solver\n| output\nexit status 3", "exit status 3"),
        ("Traceback (most recent call last):\n  File 'a'\nTypingError: a\n\nb", "TypingError: a"),
    ],
)
def test_the_cause_of_a_failure_is_its_telling_line(error, cause):
    assert cause_of(error) == cause


@pytest.mark.slow
def test_a_file_that_learns_on_import_is_told_to_guard_the_call(cli, tmp_path):
    source = "import teacher, toys\nclass Mine(toys.Planted): pass\nteacher.learn(Mine(), n_jobs=2)"
    (tmp_path / "eager.py").write_text(source)
    error = cli("check", "eager.py", status=2).stderr
    assert "eager.py:3" in error and "__main__" in error and "Traceback" not in error


@pytest.mark.parametrize(
    ("budget", "effort", "runs", "by_effort"), [(100, 1500, 100, None), (5000, 1500, 1000, 1500)]
)
def test_check_estimates_for_the_tighter_of_two_limits(budget, effort, runs, by_effort):
    problem = type("Slip", (Plain,), {"solve": lambda self, heuristic, instance, seed: instance})()
    found = dry_run(problem, budget=budget, effort=effort, seed=0, jobs=1)
    assert (found.budget, found.effort) == (runs, by_effort)


def test_check_says_if_an_effort_pays_for_too_few_runs():
    assert "too few" in str(dry_run(Plain(), budget=None, effort=6, seed=0, jobs=1).advice)


def test_check_plans_the_cutoff_as_a_study_would():
    class Timed(Plain):
        budget_seconds = 30

        def plan_cutoff(self, seconds, cutoff):
            self.planned = seconds

    dry_run(problem := Timed(), budget=None, seed=0, jobs=1)
    assert problem.planned == 30
