"""Objectives that teacher measures itself, and runs that it stops at their cap."""

import ctypes
import importlib
import math
import os
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

import faulty
from observing import leaving_no_process
from teacher import Outcome, Subdomain
from teacher.evaluation.job import Job, Task
from teacher.evaluation.workers import Workers


def results_of(actions, objective="cpu_time", cap=math.inf, **settings):
    problem = faulty.Obedient()
    vars(problem).update({"objective": objective, "cutoff": 0.3, **settings})
    tasks = [Task(n, problem.space.default, 0, n, 0, cap=cap) for n in range(len(actions))]
    with leaving_no_process(), Workers(Job(problem, [Subdomain("s", actions)]), 1) as workers:
        return workers.results(tasks)


def work(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass


def work_in_a_child(seconds):
    code = f"import time\nwhile time.process_time() < {seconds}: pass"
    subprocess.run([sys.executable, "-S", "-c", code])


def work_in_native_code():
    sum(range(10**15))


def nothing():
    return None


@pytest.mark.parametrize("cutoff", [None, 100], ids=["here", "sandbox"])
@pytest.mark.slow
def test_cpu_time_counts_work_and_children_but_not_sleep(cutoff):
    actions = [partial(work, 0.1), partial(work_in_a_child, 0.1), partial(time.sleep, 0.2)]
    own, child, sleep = (result.value for result in results_of(actions, cutoff=cutoff))
    assert sleep < 0.1 <= min(own, child)


def test_wall_time_counts_sleep_and_joins_the_solvers_own_measures():
    (result,) = results_of([lambda: time.sleep(0.1) or {"cost": 7}], "wall_time", cutoff=100)
    assert result.measures == {"cost": 7, "wall_time": result.value}
    assert result.effort == result.value >= 0.1


@pytest.mark.parametrize("cutoff", [None, 0.3], ids=["here", "sandbox"])
@pytest.mark.slow
def test_an_import_is_neither_counted_nor_cut_off(cutoff, tmp_path, monkeypatch):
    code = "import time\nuntil = time.process_time() + 0.5\nwhile time.process_time() < until: pass"
    (tmp_path / f"{tmp_path.name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    (result,) = results_of([lambda: importlib.import_module(tmp_path.name) and None], cutoff=cutoff)
    assert result.status == "finished" and result.value < 0.3


@pytest.mark.parametrize(
    ("objective", "endless"),
    [
        ("cpu_time", [work_in_native_code, partial(work_in_a_child, 1000), faulty.hang]),
        ("wall_time", [faulty.hang_holding_the_gil, faulty.hang_with_children]),
    ],
)
@pytest.mark.slow
def test_any_endless_run_is_stopped_at_the_cutoff_with_its_penalty(objective, endless):
    *stopped, last = results_of([*endless, nothing], objective)
    assert {(r.status, r.value, r.effort) for r in stopped} == {("censored", 3.0, 0.3)}
    assert last.status == "finished"


@pytest.mark.slow
def test_a_run_is_stopped_at_a_lower_cap_with_no_penalty():
    results = results_of([work_in_native_code, partial(work, 0.051)], cap=0.05, cutoff=1000)
    assert {(r.status, r.value, r.cause) for r in results} == {("censored", 0.05, "capped")}


@pytest.mark.slow
def test_a_run_that_ends_right_at_its_cap_costs_no_other_run():
    near = [partial(time.sleep, 0.03 + n * 2e-5) for n in range(-20, 20)]
    results = results_of([*near, lambda: {"last": 1}], "wall_time", cutoff=0.03)
    assert all(result.has_value for result in results)
    assert all(result.value == 0.3 for result in results[20:40])


def test_a_solver_that_takes_its_cap_is_timed_and_may_stop_itself():
    def solve(heuristic, instance, seed, cap):
        return work(min(instance, cap))

    quick, slow = results_of([0.01, 1000], solve=solve)
    assert quick.status == "finished" and quick.value >= 0.01
    assert (slow.status, slow.value) == ("censored", 3.0)


def remember():
    sys.remembered = True


def recall():
    return {"remembered": hasattr(sys, "remembered")}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a sandbox starts afresh")
@pytest.mark.slow
def test_what_earlier_runs_loaded_outlives_a_stop():
    actions = [remember, *[work_in_native_code, recall] * 3]
    results = results_of(actions, cap=0.05)
    assert [result.measures["remembered"] for result in results[2::2]] == [1, 1, 1]


@pytest.mark.slow
def test_a_process_with_threads_is_not_copied():
    """The copy would wait for ever on threads that it does not have."""

    def start_thread():
        threading.Thread(target=faulty.hang, daemon=True).start()
        remember()

    results = results_of([start_thread, work_in_native_code, recall], cap=0.05)
    assert results[-1].measures["remembered"] == 0


def test_the_solver_meets_no_child_that_it_did_not_start():
    (result,) = results_of([os.wait])
    assert "ChildProcessError" in result.error


@pytest.mark.slow
def test_a_crash_is_a_failure_that_takes_its_time_from_the_budget():
    crashed, after = results_of([partial(ctypes.string_at, 0), nothing])
    assert (crashed.cause, after.status) == ("crash", "finished")
    assert 0 < crashed.effort <= 0.3


@pytest.mark.slow
def test_a_solver_that_reports_the_clock_is_believed_and_left_to_run():
    actions = [lambda: {"cpu_time": 0.2}, lambda: work(0.4) or {"cpu_time": 0.1}]
    actions += [lambda: {"cpu_time": 5}, lambda: Outcome(status="censored")]
    assert [result.value for result in results_of(actions)] == [0.2, 0.1, 3.0, 3.0]


@pytest.mark.parametrize("objective", ["cpu_time", "wall_time"])
@pytest.mark.parametrize("answer", [1234, Outcome(1234, solution=[1])])
def test_a_bare_number_is_the_solvers_answer_and_not_its_time(objective, answer):
    (result,) = results_of([lambda: answer], objective, cutoff=None)
    assert result.measures == {"value": 1234, objective: result.value}
    assert result.value < 1234


def test_a_bare_number_is_the_time_of_a_solver_that_takes_its_cap():
    (result,) = results_of([0.125], solve=lambda heuristic, instance, seed, cap: instance)
    assert (result.value, result.measures) == (0.125, None)


def test_a_measured_clock_cannot_be_said_to_repeat():
    (result,) = results_of([nothing], cutoff=None, noise="none")
    assert 'remove noise = "none"' in result.error
