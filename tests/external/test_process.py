"""Running a program: its limits, its output, and what it leaves behind."""

import os
import sys
import time
from pathlib import Path

import psutil
import pytest

from teacher.external import process
from teacher.external.process import Launch, run
from teacher.processes import tree

BUSY = "while :; do :; done"


def shell(script, **limits):
    return run(Launch(["sh", "-c", script], Path(), **limits))


def is_gone(pid):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        try:
            if psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


def test_the_streams_stay_apart_and_input_is_empty():
    ended = shell(r"cat; printf 'a\rout\r\n\377'; echo err >&2; exit 7")
    assert (ended.code, ended.output, ended.errors) == (7, "a\nout\n\ufffd", "err\n")
    assert not ended.is_cut_off


@pytest.mark.parametrize("asks_psutil", [False, True])
@pytest.mark.parametrize("prefix", ["", "setsid", "timeout 600"])
def test_a_cutoff_counts_the_cpu_time_of_children_and_ends_them(prefix, asks_psutil, monkeypatch):
    if asks_psutil:
        monkeypatch.setattr(tree, "_LISTS_CHILDREN", False)
    ended = shell(f"{prefix} sh -c 'echo $$; {BUSY}' & wait", cpu_limit=0.05)
    assert ended.is_cut_off and ended.cpu_seconds >= 0.05
    assert is_gone(ended.output)


@pytest.mark.parametrize("system_counts_them", [True, False])
@pytest.mark.slow
def test_a_cutoff_counts_children_that_have_ended(system_counts_them, monkeypatch):
    monkeypatch.setattr(tree, "_COUNTS_ENDED_CHILDREN", system_counts_them)
    child = f"{sys.executable} -S -c 'import time\nwhile time.process_time() < 0.25: pass'"
    ended = shell(f"for n in 1 2 3 4 5 6; do {child}; echo $n; done", cpu_limit=0.6)
    assert ended.is_cut_off and "2" in ended.output and "6" not in ended.output


def test_sleep_is_not_cpu_time_but_cannot_outlast_a_cutoff_for_long():
    assert not shell("sleep 0.2", cpu_limit=0.1).is_cut_off
    assert shell("sleep 600", cpu_limit=0.01).is_cut_off


def test_a_cap_stops_work_but_does_not_hurry_a_program_that_waits():
    assert shell(BUSY, cpu_limit=600, cpu_cap=0.02).is_cut_off
    assert not shell("sleep 1.5", cpu_limit=600, cpu_cap=0.02).is_cut_off


def test_a_wall_limit_holds_for_a_program_that_closed_its_output():
    assert shell("exec >/dev/null 2>&1; sleep 600", wall_limit=0.05).is_cut_off


@pytest.mark.parametrize("has_pidfd", [True, False])
def test_a_child_left_behind_neither_holds_the_run_up_nor_lives_on(has_pidfd, monkeypatch):
    if not has_pidfd:
        monkeypatch.delattr(os, "pidfd_open", raising=False)
    ended = shell("sleep 600 & echo $!; sleep 0.05")
    assert ended.code == 0 and is_gone(ended.output)
    assert shell("exec >/dev/null 2>&1; sleep 0.05; exit 3").code == 3


def test_a_child_left_behind_in_a_group_of_its_own_is_ended_too():
    wait = "until [ -s $file ]; do sleep 0.01; done; cat $file; rm $file"
    ended = shell(f'file=$(mktemp); timeout 60 sh -c "echo \\$$ > $file; exec sleep 60" & {wait}')
    assert ended.code == 0 and is_gone(ended.output)


@pytest.mark.parametrize("script", ["yes", "yes >&2"])
def test_endless_output_is_stopped(script, monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT_BYTES", 40 * 2**20)
    ended = shell(script)
    assert ended.is_flooding and len(ended.output + ended.errors) < 13 * 2**20
    assert len(ended.transcript()) < 500


def test_long_output_is_kept_whole():
    padding = "head -c 10000000 /dev/zero"
    output = shell(f"echo first; {padding}; echo middle; {padding}; echo last").output
    assert output.replace("\0", "") == "first\nmiddle\nlast\n"
