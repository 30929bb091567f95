"""Fixtures and settings for all tests."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

TESTS = Path(__file__).resolve().parent

# Processes that tests start must be able to import `toys` too.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(TESTS), os.getenv("PYTHONPATH")]))

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture
def cli(tmp_path):
    """Run `teacher ARGUMENTS` in a new process, in `tmp_path`, and check its exit status."""

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "teacher", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def shared_data():
    """The folder of published instances that lies beside the repository."""
    folder = TESTS.parents[1] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the published instances are not in {folder}")
    return folder
