"""A study's folder: who may write it, where it opens, and what it may hold."""

import contextlib
import os
import resource
import shutil
import sqlite3
import tempfile
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from observing import (
    outcome_of,
    python,
)
from teacher import InputError, Learner, Outcome, StorageError, Subdomain, export, learn, load
from teacher.evaluation.instances import instance_identities
from toys import Dispatcher, Planted


def study_in(folder, **settings):
    return learn(Planted(), budget=60, n_jobs=1, path=folder, **settings)


@pytest.fixture(scope="module")
def finished():
    return study_in(None)


def execute(folder, statement):
    with contextlib.closing(sqlite3.connect(folder / "study.db")) as connection:
        connection.executescript(statement)


def test_a_second_writer_is_refused_until_the_first_is_done(tmp_path):
    with Learner(Planted(), budget=60, path=tmp_path), pytest.raises(InputError, match="in use"):
        study_in(tmp_path)
    assert study_in(tmp_path).finished


def test_a_reader_works_all_through_a_study(tmp_path):
    seen, errors, has_begun, has_ended = [], [], threading.Event(), threading.Event()

    def read():
        has_begun.wait()
        while not errors and not (seen and has_ended.is_set()):
            try:
                seen.append(len(load(tmp_path).runs))
            except Exception as error:
                errors.append(error)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        study_in(tmp_path, progress=lambda update: has_begun.set())
    finally:
        has_ended.set()
    reader.join()
    assert not errors
    assert seen == sorted(seen)


def test_a_full_disk_gives_a_clear_error_and_a_study_that_resumes(finished, tmp_path):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(update):
        if update.runs == 20:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))

    try:
        with pytest.raises(StorageError, match="disk full"):
            study_in(tmp_path, progress=fill)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not load(tmp_path).finished
    assert outcome_of(study_in(tmp_path)) == outcome_of(finished)


def test_a_copy_of_a_running_study_resumes_elsewhere(finished, tmp_path):
    def copy(update):
        if update.runs == 30:
            shutil.copytree(tmp_path / "original", tmp_path / "a copy? #1 é")

    study_in(tmp_path / "original", progress=copy)
    shutil.rmtree(tmp_path / "original")
    assert outcome_of(study_in(tmp_path / "a copy? #1 é")) == outcome_of(finished)


def test_a_study_that_a_kill_left_with_a_journal_opens(finished, tmp_path):
    """As when the kill comes while the file changes its journal mode, on opening or closing."""
    finished.save(tmp_path / "original")
    with contextlib.closing(sqlite3.connect(tmp_path / "original" / "study.db")) as connection:
        connection.execute("PRAGMA cache_size = 1")
        connection.execute("UPDATE runs SET error = zeroblob(10000)")
        shutil.copytree(tmp_path / "original", tmp_path / "killed")
    assert outcome_of(study_in(tmp_path / "killed")) == outcome_of(finished)


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_study_opens_where_nothing_can_be_written(mode, finished):
    expected, user = outcome_of(finished), os.geteuid()
    with tempfile.TemporaryDirectory() as name:  # which another user can reach
        folder = Path(name)
        finished.save(folder)
        execute(folder, f"PRAGMA journal_mode = {mode}")
        folder.chmod(0o555)
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            study = load(folder)
            assert len(study.runs) == len(finished.runs) > 50
        finally:
            os.seteuid(user)
            folder.chmod(0o755)
        assert outcome_of(study) == expected


def test_nothing_is_overwritten(finished, tmp_path):
    study_in(tmp_path / "taken", seed=1)
    with pytest.raises(InputError, match="already holds a study"):
        finished.save(tmp_path / "taken")
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="is a file"):
        study_in(tmp_path / "file")
    assert load(tmp_path / "taken").setup.seed == 1


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.write_text("some notes " * 100), "not a readable study"),
        (lambda file: os.truncate(file, 5000), "not a readable study"),
        ("CREATE TABLE other (x)", "not a teacher study"),
        ("CREATE TRIGGER t AFTER INSERT ON runs BEGIN SELECT 1; END", "not a teacher study"),
        ("PRAGMA user_version = 99", "upgrade"),
        ("UPDATE documents SET json = '{' WHERE name = 'setup'", "damaged"),
        ("UPDATE documents SET json = '[1]' WHERE name = 'progress'", "damaged"),
        ("UPDATE candidates SET heuristic = 'x'", "damaged"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused_and_kept(damage, message, finished, tmp_path):
    finished.save(tmp_path)
    damage(tmp_path / "study.db") if callable(damage) else execute(tmp_path, damage)
    size = (tmp_path / "study.db").stat().st_size
    for attempt in (load, study_in):
        with pytest.raises(InputError, match=message):
            attempt(tmp_path)
    assert (tmp_path / "study.db").stat().st_size == size


@pytest.mark.parametrize(
    ("damage", "table"),
    [
        ("UPDATE runs SET candidate = 9999 WHERE id = 5", "runs"),
        ("UPDATE runs SET solution = '{' WHERE id = 5", "runs"),
        ("INSERT INTO candidates VALUES (9999, '{', 'random', '[]')", "candidates"),
        ("INSERT INTO candidates VALUES (9999, '{', 'random', '[]')", "history"),
    ],
)
def test_damage_in_what_is_read_later_is_named_too(damage, table, finished, tmp_path):
    finished.save(tmp_path)
    execute(tmp_path, damage)
    study = load(tmp_path)
    with pytest.raises(InputError, match="damaged"):
        list(getattr(study, table))


def test_a_study_of_format_1_opens(tmp_path):
    execute(
        tmp_path, Path(__file__).parent.joinpath("format_1/mixed.sql").read_text(encoding="utf-8")
    )
    study = load(tmp_path)
    assert (study.finished, study.verdict, len(study.runs)) == (True, "better", 60)
    assert study.baseline.plain() == {"priority": "a", "kind": "noisy", "x": 0.9, "n": 1}
    assert study.best.plain() == {"priority": "a * b", "kind": "plain", "n": 3}
    assert study.best["priority"](a=2, b=3) == 6
    assert study.specialists == {"listed": study.pick}
    assert study.pwin == {"listed": pytest.approx({"baseline": 0, "pick": 1}, abs=1e-6)}
    rows = [(row["subdomain"], row["role"], row["n"], row["pick_mean"]) for row in study.validation]
    assert rows == [("listed", "learn", 5, 3.75), ("made", "test", 5, 2.684)]
    assert list(study.rivals) == ["product"]
    assert Counter(run.status for run in study.runs) == {"finished": 56, "censored": 2, "failed": 2}
    last = study.runs[-1]
    assert (last.step, last.heuristic, last.subdomain) == ("validate", study.pick, "made")
    assert (last.value, last.measures, last.solution) == (1.02, {"cost": 1.02, "moves": 3}, [1])
    assert (study.history.runs, study.generalize().name) == (60, "pick")
    assert "The pick beats the baseline on 10 fresh cases" in str(study)
    assert len(export(study, "csv").splitlines()) == 61


def test_a_formula_in_a_study_is_never_run_as_code(tmp_path):
    learn(Dispatcher(), budget=30, n_jobs=1, path=tmp_path)
    code = f"open(''{tmp_path}/ran'', ''w'')"
    execute(tmp_path, f"""UPDATE candidates SET heuristic = '{{"priority": "{code}"}}'""")
    with pytest.raises(InputError):
        load(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_study_holds_only_text_and_numbers_and_no_folders(tmp_path):
    file = tmp_path / "instance.txt"
    file.write_text("1")

    def solve(heuristic, instance, seed):
        reported = Outcome(status="failed", error=f"bad input={file} in {file} \udc80")
        ways = [lambda: reported, (tmp_path / "no such").read_text, np.float32]
        return ways[int(heuristic["x"] * 1000) % 3]()

    problem = Planted()
    problem.solve = solve
    problem.subdomains = lambda: [Subdomain("a", [file]), Subdomain("b", {str(file): 1})]
    study = learn(problem, budget=60, n_jobs=1, path=tmp_path)
    assert {run.instance for run in study.runs} == {"instance.txt"}
    assert len({run.error for run in study.runs}) == 3
    with study.database.connection() as connection:
        dump = "\n".join(connection.iterdump())
    assert tmp_path.name not in dump
    assert "/tests/" not in dump
    assert ",X'" not in dump


def digests(instances):
    return [each.digest for each in instance_identities(Subdomain("s", instances))]


def kinds_of_instance(number):
    @dataclass
    class Local:
        jobs: list

    frame = pd.DataFrame({"name": ["a", "b"], "size": [number, 2.5]})
    return [f"text {number}\0" * 999, frame, Local([number]), {"set": {"a", "b", str(number)}}]


@pytest.mark.parametrize("kind", range(4), ids=["text", "frame", "local class", "set"])
def test_any_kind_of_instance_is_known_again_and_copied_for_each_run(kind):
    instances = [kinds_of_instance(number)[kind] for number in (1, 1, 2)]
    first, same, other = digests(instances)
    assert first == same != other
    problem = Planted()
    problem.subdomains = lambda: [Subdomain("s", instances[:1])]
    one, another = (request.instance for request in Learner(problem).ask(2))
    assert one is not another
    assert type(one) is type(instances[0])
    assert digests([one, another]) == [first, first]


def test_digests_are_the_same_in_another_process(tmp_path):
    instances = "[{'a', 'b', 'c'}, {'x': ('ab', 'a' + 'b')}, pd.DataFrame({'n': ['a', 'b']})]"
    code = (
        "import pandas as pd, teacher.evaluation.instances as d;"
        f"print([i.digest for i in d.instance_identities(d.Subdomain('s', {instances}))])"
    )
    here = digests(eval(instances))
    assert python(tmp_path, "-c", code).strip() == str(here)
