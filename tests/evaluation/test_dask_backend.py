"""Studies on a Dask scheduler and workers that are started here, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import joblib
import psutil
import pytest
from distributed import Client, LocalCluster

from faulty import Logged, Obedient, hang
from observing import (
    calls,
    leaving_no_process,
    outcome_of,
    start_python,
    wait_until,
)
from teacher import Subdomain, learn
from teacher.evaluation.job import Job, Task
from teacher.evaluation.workers import Workers
from toys import Planted

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture
def empty():
    """A client, in use by joblib, of a scheduler with no workers that forgives one lost worker."""
    with (
        LocalCluster(n_workers=0, scheduler_kwargs={"allowed_failures": 1}, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
        joblib.parallel_config("dask", client=client),
    ):
        yield client


@pytest.fixture
def add_worker(empty, tmp_path):
    with ExitStack() as stack:

        def add(name):
            stack.callback(stack.enter_context(start_worker(empty, name, tmp_path)).kill)

        yield add


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """A scheduler with one worker of one thread."""
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster, Client(cluster) as client:
        worker = start_worker(client, "first", tmp_path_factory.mktemp("worker"))
        yield client
        worker.kill()
        worker.wait()


def start_worker(client, name, folder):
    worker = subprocess.Popen(
        [
            sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address,
            "--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard",
            "--dashboard-address=127.0.0.1:0", f"--name={name}", f"--local-directory={folder}",
        ],
        env={**os.environ, "WHERE": name},
    )  # fmt: skip
    wait_until(lambda: name in [w["name"] for w in client.scheduler_info()["workers"].values()])
    return worker


def sandboxes(client):
    return [
        child for pid in client.run(os.getpid).values() for child in psutil.Process(pid).children()
    ]


def places(log):
    return {line.split()[1] for line in calls(log)}


@pytest.mark.slow
def test_one_worker_thread_runs_the_study_and_gets_a_large_problem_once(client, tmp_path):
    problem = Logged(tmp_path / "log")
    problem.ballast = os.urandom(2**20)
    connections = client.cluster.scheduler.stream_comms.values()
    sent = []
    for connection in connections:
        write = connection.comm.write

        async def counted(*arguments, write=write, **options):
            sent.append(await write(*arguments, **options))
            return sent[-1]

        connection.comm.write = counted
    with joblib.parallel_config(backend="dask"):
        study = learn(problem, budget=40)
    assert study.finished
    assert places(tmp_path / "log") == {"first"}
    assert 0 < sum(sent) < len(problem.ballast)  # the tasks, which are all that goes this way
    assert not sandboxes(client)


@leaving_no_process()
@pytest.mark.slow
def test_a_worker_that_joins_and_is_killed_changes_nothing(client, tmp_path):
    log, joined = tmp_path / "log", []

    def meddle(update):
        if not joined:
            joined.append(start_worker(client, "second", tmp_path))
        elif "second" in places(log) and joined[0].poll() is None:
            joined[0].kill()
            joined[0].wait()

    try:
        with joblib.parallel_config(backend="dask"):
            study = learn(Logged(log, 0.02), budget=120, width=30, progress=meddle)
    finally:
        joined[0].kill()
    assert places(log) == {"first", "second"}
    assert outcome_of(study) == outcome_of(learn(Logged(log), budget=120, width=30, n_jobs=1))


@pytest.mark.slow
def test_a_killed_study_leaves_no_solver_on_the_cluster(client, tmp_path):
    code = (
        "import distributed, joblib, faulty, teacher\n"
        f"with distributed.Client({client.scheduler.address!r}), joblib.parallel_config('dask'):\n"
        f"    teacher.learn(faulty.Logged({str(tmp_path / 'log')!r}, 1000))"
    )
    with start_python(tmp_path, code) as process:
        wait_until(lambda: calls(tmp_path / "log"))
        assert sandboxes(client)
        process.kill()
    wait_until(lambda: not sandboxes(client))


@pytest.mark.slow
def test_the_command_line_takes_an_address(client, cli, tmp_path):
    (tmp_path / "mine.py").write_text("from faulty import Logged")
    options = "--option", f"log={tmp_path / 'log'}", "--budget", 30, "--jobs", 1, "--json"
    done = cli("learn", "mine.py:Logged", "--dask", client.scheduler.address, *options)
    assert places(tmp_path / "log") == {"first"}
    assert json.loads(done.stdout) == learn(Planted(), budget=30, n_jobs=1).plain()


def workers_for(*actions):
    return Workers(Job(Obedient(), [Subdomain("actions", actions)]))


def tasks(*numbers):
    return [Task(n, Obedient.space.default, 0, n, 0) for n in numbers]


@pytest.mark.slow
def test_tasks_wait_for_workers_and_each_that_joins_is_used_at_once(add_worker, caplog):
    with workers_for(hang, partial(float, 1), float) as workers:
        workers.submit(tasks(2))
        assert workers.collect(time.monotonic() + 0.01) == []
        assert workers.withdraw() == [2]
        wait_until(lambda: "has no workers" in caplog.text)
        workers.submit(tasks(0, 1))
        add_worker("first")
        add_worker("second")
        assert [(n, result.value) for n, result in workers.collect()] == [(1, 1)]
        assert workers.count == 2


@pytest.mark.slow
def test_a_run_that_takes_its_workers_down_fails_alone(add_worker):
    def kill_the_worker():
        next(p for p in psutil.Process().parents() if "--no-nanny" in p.cmdline()).kill()
        hang()

    for name in "abc":
        add_worker(name)
    with workers_for(kill_the_worker, float) as workers:
        (killer,), (other,) = workers.results(tasks(0)), workers.results(tasks(1))
    assert killer.error == "crash: 2 Dask workers died while they had this run"
    assert other.value == 0


@pytest.mark.slow
def test_a_lost_scheduler_ends_the_command_with_its_cause(tmp_path):
    scheduler = start_python(
        tmp_path,
        "import distributed, sys, time\n"
        f"cluster = distributed.LocalCluster(n_workers=0, **{LOOPBACK})\n"
        "print('address', cluster.scheduler_address, file=sys.stderr); time.sleep(1000)",
    )
    with scheduler, ExitStack() as stack:
        stack.callback(scheduler.kill)
        address = next(line for line in scheduler.stderr if line.startswith("address")).split()[1]
        (tmp_path / "mine.py").write_text("from toys import Planted")
        arguments = ["learn", "mine.py:Planted", "--dask", address]
        code = f"import sys, teacher.cli; sys.argv[1:] = {arguments}; teacher.cli.main()"
        command = stack.enter_context(start_python(tmp_path, code))
        stack.callback(command.kill)
        next(line for line in command.stderr if "has no workers" in line)
        scheduler.kill()
        errors = command.stderr.read()
        assert command.wait() == 1
    assert f"teacher: lost the connection to the Dask scheduler at {address}" in errors
    assert "Traceback" not in errors
