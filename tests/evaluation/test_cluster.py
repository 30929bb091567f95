"""Studies on a Dask scheduler and workers that are started here, on loopback."""

import json
import os
import subprocess
import sys

import joblib
import psutil
import pytest
from distributed import Client, LocalCluster

from faulty import Logged
from observing import (
    calls,
    leaving_no_process,
    outcome_of,
    start_python,
    wait_until,
)
from teacher import learn
from toys import Planted


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """A scheduler with one worker of one thread."""
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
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


def test_the_command_line_takes_an_address(client, cli, tmp_path):
    (tmp_path / "mine.py").write_text("from faulty import Logged")
    options = "--option", f"log={tmp_path / 'log'}", "--budget", 30, "--jobs", 1, "--json"
    done = cli("learn", "mine.py:Logged", "--dask", client.scheduler.address, *options)
    assert places(tmp_path / "log") == {"first"}
    assert json.loads(done.stdout) == learn(Planted(), budget=30, n_jobs=1).plain()
