"""Studies that the first release wrote: finished, extended, and interrupted in each step."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from first_release import METHODS, Valley
from teacher import html_report, learn, load

DUMPS = sorted(Path(__file__).with_name("format_1").glob("*-*.sql"))


def restored(dump, folder):
    """The study's runs and summary, as format 1 has them."""
    with contextlib.closing(sqlite3.connect(folder / "study.db")) as connection:
        connection.executescript(dump.read_text("utf-8"))
        runs = connection.execute("SELECT id, candidate, seed, status, value FROM runs").fetchall()
        documents = dict(connection.execute("SELECT * FROM documents"))
    return runs, json.loads(documents.get("summary", "{}"))


def runs_of(study):
    return [(run.id, run.candidate, run.seed, run.status, run.value) for run in study.runs]


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
@pytest.mark.slow
def test_it_opens_whole_and_unchanged_and_can_be_extended(dump, tmp_path):
    runs, summary = restored(dump, tmp_path)
    before = (tmp_path / "study.db").read_bytes()
    study = load(tmp_path)
    assert runs_of(study) == runs
    assert study.verdict == summary.get("verdict")
    for old, row in zip(summary.get("validation", []), study.validation, strict=True):
        assert old.items() <= row.items()
    assert study.best == (study.pick if study.verdict == "better" else study.baseline)
    assert {run.cause for run in study.runs if run.status == "failed"} <= {"timeout"}
    assert "erdict" in str(study)
    assert (tmp_path / "study.db").read_bytes() == before

    method = METHODS[dump.stem.split("-")[0]]
    longer = learn(Valley(), budget=260, method=method, path=tmp_path, n_jobs=1)
    assert runs_of(longer)[: len(runs)] == runs
    assert 220 < len(longer.runs) <= 260
    assert longer.best == longer.baseline or longer.best["x"] == pytest.approx(0.6, abs=0.15)
    assert longer.verdict == "better"


def test_it_has_a_report(tmp_path):
    restored(DUMPS[0].with_name("guided-finished.sql"), tmp_path)
    assert "Verdict: inconclusive" in html_report(load(tmp_path))
