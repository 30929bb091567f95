"""A full disk or a closed pipe ends a command with status 1, and no traceback."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from teacher import learn
from toys import Planted


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("writing")
    learn(Planted(), budget=200, n_jobs=1, path=root / "study")
    return root


def ending(folder, line, **settings):
    command = [sys.executable, "-m", "teacher", *line.split()]
    done = subprocess.run(command, cwd=folder, stderr=subprocess.PIPE, text=True, **settings)
    return done.returncode, done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["export study --to csv", "export study --to json", "--help"])
@pytest.mark.slow
def test_output_to_a_full_disk(folder, line):
    with Path("/dev/full").open("w") as full:
        status, said = ending(folder, line, stdout=full)
    assert status == 1 and said.endswith("teacher: No space left on device\n")
    assert "Traceback" not in said


@pytest.mark.parametrize("line", ["export study --to csv", "export study --to json"])
@pytest.mark.slow
def test_output_to_a_closed_pipe(folder, line):
    reader, writer = os.pipe()
    os.close(reader)
    status, said = ending(folder, line, stdout=writer)
    os.close(writer)
    assert status == 1 and "Traceback" not in said and "Exception" not in said


def test_no_standard_output(folder):
    ended = ending(folder, "export study --to csv", preexec_fn=lambda: os.close(1))
    assert ended == (1, "teacher: standard output is closed\n")


def test_a_file_with_no_room_is_named_and_not_left_half_written(folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    status, said = ending(folder, "new mine.py", preexec_fn=limit)
    assert (status, said) == (1, "teacher: cannot write mine.py: File too large\n")
    assert not list(folder.glob("*mine.py"))
