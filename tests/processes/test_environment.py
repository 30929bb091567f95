"""A program sees the user's own environment, however teacher comes to start it."""

import os
import subprocess
import sys

import pytest

SCENARIO = """
command = ["sh", "-c", "env > {folder}/seen; echo cost 1", "{parameters}"]
measures = { cost = 'cost (\\d+)' }
[space]
x = { type = "real", low = 0, high = 1, default = 0.5 }
"""


@pytest.mark.parametrize(
    "own", [{}, {"OMP_NUM_THREADS": "8", "PYTHONHASHSEED": "5", "KMP_INIT_AT_FORK": "1"}]
)
@pytest.mark.parametrize("limit", [[], ["--timeout", "99"]], ids=["here", "sandbox"])
@pytest.mark.slow
def test_a_program_gets_the_users_environment(own, limit, tmp_path):
    (tmp_path / "scenario.toml").write_text(SCENARIO)
    users = {name: os.environ[name] for name in ("PATH", "PYTHONPATH")}
    users |= {"LC_ALL": "C.UTF-8", "NUMBA_CACHE_DIR": str(tmp_path), **own}
    learn = ["learn", "scenario.toml", "--budget", "20", "--jobs", "1", *limit]
    subprocess.run([sys.executable, "-m", "teacher", *learn], cwd=tmp_path, env=users, check=True)
    seen = dict(line.split("=", 1) for line in (tmp_path / "seen").read_text().splitlines())
    shells_own = {"PWD", "OLDPWD", "SHLVL", "_"}
    assert {name: value for name, value in seen.items() if name not in shells_own} == users
