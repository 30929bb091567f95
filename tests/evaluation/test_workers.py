"""One run in a sandbox: its limits, its faults and its surroundings."""

import importlib
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import joblib
import pytest
from threadpoolctl import threadpool_info

import faulty
from faulty import Obedient
from observing import (
    leaving_no_process,
)
from teacher import InputError, SolverError, Subdomain
from teacher.evaluation.job import Job, Task
from teacher.evaluation.workers import Workers


def results_of(actions, problem=None, n_jobs=1, **limits):
    """The result of calling each of the functions as a run."""
    problem = problem or Obedient()
    tasks = [Task(n, problem.space.default, 0, n, 0) for n in range(len(actions))]
    job = Job(problem, [Subdomain("actions", actions)])
    with leaving_no_process(), Workers(job, n_jobs, **limits) as workers:
        return workers.results(tasks)


def fine():
    return 1.0


def assert_costs_one_run_each(faults, **limits):
    actions = [action for fault in faults for action in (fault, fine)]
    results = results_of(actions, **limits)
    assert [result.value for result in results] == [None, 1.0] * len(faults)
    for result, cause in zip(results[::2], faults.values(), strict=True):
        assert result.status == "failed"
        assert cause in result.error


@pytest.mark.slow
def test_a_timeout_ends_any_kind_of_hang():
    hangs = (faulty.hang, faulty.hang_holding_the_gil, faulty.hang_with_children)
    assert_costs_one_run_each(dict.fromkeys(hangs, "timeout: no result in 0.5 s"), timeout=0.5)


@pytest.mark.slow
def test_a_crash_is_recorded_with_its_cause():
    faults = {
        faulty.crash: "SIGSEGV",
        lambda: os.kill(os.getpid(), signal.SIGKILL): "SIGKILL",
        lambda: os.killpg(0, signal.SIGTERM): "SIGTERM",
        faulty.crash_leaving_a_fork: "status 3",
        lambda: (os.kill(os.getppid(), signal.SIGKILL), faulty.hang()): "stopped from outside",
    }
    assert_costs_one_run_each(faults, timeout=100)


@pytest.mark.parametrize("timeout", [None, 100], ids=["here", "sandbox"])
@pytest.mark.slow
def test_an_unusable_result_is_recorded_with_its_cause(timeout):
    faults = {
        faulty.divide_by_zero: "return 1 / 0",
        lambda: sys.exit(4): "SystemExit: 4",
        lambda: float("nan"): "nan",
        lambda: float("-inf"): "-inf",
        lambda: None: "None",
        lambda: "low": "'low'",
    }
    assert_costs_one_run_each(faults, timeout=timeout)


@pytest.mark.parametrize("timeout", [None, 100], ids=["here", "sandbox"])
def test_a_forked_child_ends_where_solve_does(timeout):
    def exit_code_of(action):
        if not (child := os.fork()):
            return action()
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    endings = [lambda: 7.0, sys.exit, lambda: sys.exit(3), faulty.divide_by_zero]
    actions = [*(partial(exit_code_of, ending) for ending in endings), lambda: 9]
    assert [result.value for result in results_of(actions, timeout=timeout)] == [0, 0, 3, 1, 9]


@pytest.mark.slow
def test_a_run_that_ends_just_past_the_timeout_has_failed():
    assert_costs_one_run_each({lambda: time.sleep(0.301) or 1.0: "timeout"}, timeout=0.3)


@pytest.mark.slow
def test_a_memory_limit_catches_a_hoard_and_a_brief_peak():
    def hoard():
        faulty.hang(b"x" * 2**27)

    def peak():
        return len(b"x" * 2**27)

    assert_costs_one_run_each(dict.fromkeys((hoard, peak), "memory: over the limit"), memory=128)


@pytest.mark.slow
def test_memory_that_processes_share_counts_once():
    def forks(own_bytes, seconds):
        shared = b"x" * 2**27
        children = []
        for _ in range(3):
            children.append(os.fork() or (b"x" * own_bytes, time.sleep(seconds), os._exit(0)))
        return len(shared) and len([os.waitpid(child, 0) for child in children])

    def starts_programs():
        held = b"x" * 2**27
        return len(held) and len([subprocess.run(["true"]) for _ in range(500)])

    actions = [partial(forks, 0, 0.5), starts_programs, partial(forks, 2**26, 60)]
    results = results_of(actions, memory=250)
    assert [result.cause or result.value for result in results] == [3, 500, "memory"]


def test_a_sandbox_that_is_stopped_from_outside_costs_no_run(tmp_path):
    """As when a job scheduler signals every process of a job."""

    def stopped_once():
        if (tmp_path / "seen").exists():
            return 1.0
        (tmp_path / "seen").touch()
        os.kill(os.getppid(), signal.SIGTERM)
        return os.kill(os.getpid(), signal.SIGTERM)

    assert results_of([stopped_once], timeout=100)[0].value == 1.0


def test_a_sandbox_that_died_idle_costs_no_run():
    task = Task(0, Obedient.space.default, 0, 0, 0)
    with Workers(Job(Obedient(), [Subdomain("s", [os.getpid])]), 1, timeout=100) as workers:
        (first,) = workers.results([task])
        os.kill(int(first.value), signal.SIGKILL)
        (second,) = workers.results([task])
    assert second.status == "finished"
    assert second.value != first.value


@pytest.mark.slow
def test_imports_and_compilation_are_not_charged_to_a_run(tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import time; time.sleep(0.7)")
    monkeypatch.syspath_prepend(tmp_path)

    def compile_slowly():
        import numba.extending

        def stub(): ...

        @numba.extending.overload(stub)
        def typed_slowly():
            time.sleep(0.7)
            return lambda: 1.0

        return numba.njit(lambda: stub())()

    actions = [lambda: importlib.import_module("slow_to_import") and 1.0, compile_slowly]
    assert [result.value for result in results_of(actions, timeout=0.6)] == [1.0, 1.0]


@pytest.mark.slow
def test_making_an_instance_is_not_charged_to_a_run():
    job = Job(Obedient(), [Subdomain("slow", lambda seed: time.sleep(0.7) or fine)])
    with Workers(job, 1, timeout=0.5) as workers:
        assert workers.results([Task(0, Obedient.space.default, 0, 0, 0)])[0].value == 1.0


def test_workers_share_the_cores_out_by_the_threads_of_a_run(monkeypatch):
    problem = Obedient()
    monkeypatch.setattr(joblib, "cpu_count", lambda: 7)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    problem.threads = 3
    assert Workers(Job(problem, []), -1).count == 2
    openmp = results_of([lambda: int(os.environ["OMP_NUM_THREADS"])], problem, timeout=100)
    blas = results_of([lambda: max(p["num_threads"] for p in threadpool_info())], timeout=100)
    assert (openmp[0].value, blas[0].value) == (3, 1)


def test_a_sandbox_keeps_the_threads_that_the_user_has_set(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)  # it would override that
    names = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")
    actions = [lambda name=name: int(os.getenv(name, "0")) for name in names]
    assert [result.value for result in results_of(actions, timeout=100)] == [5, 0]


def test_the_rest_of_a_slow_chunk_is_dealt_again():
    actions = [partial(float, number) for number in range(300)]
    actions[100] = lambda: time.sleep(1.1) or 100
    assert [result.value for result in results_of(actions, timeout=100)] == list(range(300))


def test_a_problem_that_cannot_travel_is_refused_with_the_way_out():
    problem = Obedient()
    problem.lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot be sent to a worker.*n_jobs=1"):
        results_of([fine], problem, n_jobs=2)


def test_a_problem_that_cannot_be_loaded_shows_why():
    class Unloadable:
        def __reduce__(self):
            return faulty.divide_by_zero, ()

    with pytest.raises(SolverError, match=r"(?s)could not load the problem.*ZeroDivisionError"):
        results_of([Unloadable()], timeout=100)


def test_an_edit_during_a_study_is_reported(tmp_path, monkeypatch, caplog):
    file = tmp_path / "edited_meanwhile.py"
    file.write_text("def act(): return 1.0")
    monkeypatch.syspath_prepend(tmp_path)
    job = Job(Obedient(), [Subdomain("s", [importlib.import_module(file.stem).act])])
    with Workers(job, 1, timeout=100) as workers:
        os.utime(file, (0, 0))
        workers.results([])
    assert "edited_meanwhile.py was edited" in caplog.text


def test_an_interrupt_inside_compiled_code_is_no_failure():
    def as_numba_reports_it():
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt):
        results_of([as_numba_reports_it])


@pytest.mark.parametrize("bad", [{"n_jobs": 0}, {"n_jobs": 1.5}, {"timeout": 0}, {"memory": -1}])
def test_a_bad_limit_is_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        results_of([fine], **bad)
