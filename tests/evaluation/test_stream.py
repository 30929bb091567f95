"""Submitting and collecting, in this process and on joblib's local backends."""

import math
import os
import time
from contextlib import contextmanager
from functools import partial

import joblib
import psutil
import pytest

import faulty
from faulty import Obedient
from observing import leaving_no_process, wait_until
from teacher import Subdomain
from teacher.evaluation import overdue
from teacher.evaluation.job import Job, Task
from teacher.evaluation.workers import Workers

sandboxed = pytest.mark.parametrize("backend", ["threading", "loky"])


@contextmanager
def submitted(actions, n_jobs, backend="threading", **limits):
    """Workers that have been given a task for each of the functions."""
    job = Job(Obedient(), [Subdomain("actions", actions)])
    with joblib.parallel_config(backend), Workers(job, n_jobs, **limits) as workers:
        workers.submit(tasks(range(len(actions))))
        yield workers


def tasks(numbers):
    return [Task(n, Obedient.space.default, 0, n, 0) for n in numbers]


def collected(workers):
    return [pair for ended in iter(workers.collect, []) for pair in ended]


def hang_in(file):
    file.with_suffix(".new").write_text(str(os.getpid()))
    file.with_suffix(".new").rename(file)
    faulty.hang()


def is_gone(file):
    return not psutil.pid_exists(int(file.read_text()))


@pytest.mark.parametrize("timeout", [None, 100], ids=["here", "sandbox"])
def test_one_worker_answers_every_task_once_and_in_order(timeout):
    with submitted([partial(float, n) for n in range(500)], 1, timeout=timeout) as workers:
        assert workers.outstanding == 500
        assert [(n, result.value) for n, result in collected(workers)] == [
            (n, n) for n in range(500)
        ]
        assert workers.outstanding == 0


@sandboxed
@pytest.mark.slow
def test_workers_go_on_while_the_caller_does_not_collect(backend, tmp_path):
    actions = [lambda n=n: (tmp_path / str(n)).touch() or 1.0 for n in range(20)]
    with submitted(actions, 2, backend) as workers:
        wait_until(lambda: len(list(tmp_path.iterdir())) == 20)
        assert sorted(n for n, _ in collected(workers)) == list(range(20))


@sandboxed
@pytest.mark.slow
def test_waiting_tasks_are_withdrawn_and_running_ones_end_with_the_block(backend, tmp_path):
    files = [tmp_path / str(n) for n in range(5)]
    with submitted([partial(hang_in, file) for file in files], 2, backend) as workers:
        wait_until(lambda: files[0].exists() and files[1].exists())
        assert workers.collect(time.monotonic() + 0.01) == []
        assert workers.withdraw() == [2, 3, 4]
        assert workers.outstanding == 2
    wait_until(lambda: is_gone(files[0]) and is_gone(files[1]))


@sandboxed
@pytest.mark.slow
def test_cancelled_runs_are_killed_and_the_workers_go_on(backend, tmp_path):
    files = [tmp_path / "a", tmp_path / "b"]
    with submitted([*(partial(hang_in, file) for file in files), float], 2, backend) as workers:
        wait_until(lambda: all(file.exists() for file in files))
        workers.cancel()
        wait_until(lambda: all(map(is_gone, files)))
        assert workers.outstanding == 0
        assert workers.results(tasks([2]))[0].value == 0


@leaving_no_process()
def test_patience_is_the_timeout_of_workers_that_have_none():
    with Workers(Job(Obedient(), [Subdomain("s", [faulty.hang])]), 2) as workers:
        workers.patience = lambda task: 0.1
        assert workers.results(tasks([0]))[0].error == "timeout: no result in 0.1 s"


def test_no_run_starts_here_once_the_time_has_passed():
    with submitted([float], 1) as workers:
        assert workers.collect(-math.inf) == []
        assert workers.withdraw() == [0]


def interrupt():
    raise KeyboardInterrupt


def test_an_interrupt_here_comes_after_the_results_before_it():
    ids = []
    with submitted([float] * 50 + [interrupt] + [float] * 50, 1) as workers:
        with pytest.raises(KeyboardInterrupt):
            ids.extend(n for ended in iter(workers.collect, []) for n, _ in ended)
        assert ids == list(range(50))


def test_a_run_that_is_far_overdue_is_named_once(monkeypatch, caplog):
    monkeypatch.setattr(overdue, "_LOOK_SECONDS", 0.01)
    monkeypatch.setattr(overdue, "_LEAST_SECONDS", 0.2)

    class Hanging(Obedient):
        def solve(self, heuristic, instance, seed):
            if instance == "hard":
                wait_until(lambda: caplog.records)
                time.sleep(0.1)
            return 1.0

    with Workers(Job(Hanging(), [Subdomain("s", ["easy", "hard"])]), 1) as workers:
        workers.results(tasks([0, 1]))
    (warning,) = caplog.messages
    for part in "Run 1 ", "instance 1 of 's'", str(Obedient.space.default), "`timeout`":
        assert part in warning


@pytest.mark.parametrize("hang", [faulty.hang, faulty.hang_holding_the_gil])
@pytest.mark.slow
def test_the_runs_behind_a_slow_one_in_its_chunk_are_made_elsewhere_and_once(hang, tmp_path):
    def note():
        with (tmp_path / "log").open("a") as file:
            return file.write(".")

    with submitted([note] * 500 + [hang] + [note] * 500, 2) as workers:
        while workers.outstanding > 1:
            assert workers.collect(time.monotonic() + 120)
    assert (tmp_path / "log").read_text() == "." * 1000
