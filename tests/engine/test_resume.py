"""Stopping a study, going on with it, extending it, and refusing one that is not the same."""

import contextlib
import importlib
import math
import random
import re
import signal
import sqlite3
import sys
import tempfile

import pytest

import faulty
from faulty import Logged, Troubled
from observing import (
    SMALL_PAPER,
    calls,
    leaving_no_process,
    outcome_of,
    start_python,
    stop_after,
    wait_until,
)
from teacher import InputError, Real, Space, Subdomain, learn, load
from teacher.storage.writer import Writer
from toys import Dispatcher, Planted


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Where rescued studies go."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def named_folder(message):
    return re.search(r"with path='(.*)'", message)[1]


def states_left_by_kills(problem, tmp_path, monkeypatch, **settings):
    """A study, and copies of it as a kill would leave it at each kind of moment."""
    states, write = {}, Writer.write

    def keep(writer, moment):
        if moment not in states:
            states[moment] = tmp_path / str(len(states))
            states[moment].mkdir()
            copy = sqlite3.connect(states[moment] / "study.db")
            with contextlib.closing(copy), writer.database.connection() as connection:
                connection.backup(copy)

    def write_and_keep(writer, documents, candidates=None, batch=None):
        is_decision = batch or "setup" in documents or "summary" in documents
        moment = batch.step if batch else str(sorted(documents))
        if is_decision:
            writer.flush()
            keep(writer, f"before {moment}")
        write(writer, documents, candidates, batch)
        if is_decision and not batch:
            keep(writer, f"after {moment}")

    add_run = Writer.add_run

    def add_and_keep(writer, place, *outcome):
        add_run(writer, place, *outcome)
        if place[0] in (1, 37, 90):
            writer.flush()
            keep(writer, place[0])

    with monkeypatch.context() as patch:
        patch.setattr(Writer, "write", write_and_keep)
        patch.setattr(Writer, "add_run", add_and_keep)
        return learn(problem, **settings), states


@pytest.mark.parametrize("method", ["guided", SMALL_PAPER], ids=["guided", "paper"])
@pytest.mark.parametrize("problem", [Planted(), Dispatcher()], ids=["parameters", "formula"])
@pytest.mark.slow
def test_a_study_resumes_exactly_from_any_moment(problem, method, tmp_path, monkeypatch):
    settings = {"budget": 110, "method": method, "n_jobs": 1}
    whole, states = states_left_by_kills(problem, tmp_path, monkeypatch, **settings)
    assert len(states) >= 9
    for moment, folder in states.items():
        assert outcome_of(learn(problem, path=folder, **settings)) == outcome_of(whole), moment


@pytest.mark.slow
def test_a_study_survives_signals_at_random_moments(tmp_path):
    log, folder, rng = tmp_path / "log", tmp_path / "study", random.Random(0)
    code = (
        "import faulty, teacher;"
        "teacher.learn(faulty.Logged('log', 0.06), budget=80, n_jobs=2, path='study')"
    )
    signals = signal.SIGKILL, signal.SIGTERM, signal.SIGINT
    for number in signals:
        moment = len(calls(log)) + rng.randint(12, 22)
        with leaving_no_process(), start_python(tmp_path, code) as process:
            wait_until(lambda moment=moment: len(calls(log)) >= moment)
            process.send_signal(number)
            last_words = process.communicate(timeout=120)[1]
        assert process.returncode == -number
    assert "saved in study. To go on, run the same again." in last_words
    resumed = learn(Logged(log), budget=80, n_jobs=1, path=folder)
    # Each time: eight runs to check the solver, and those that were decided and not yet stored.
    assert len(calls(log)) <= len(resumed.runs) + len(signals) * (8 + 14)
    assert outcome_of(resumed) == outcome_of(learn(Logged(log), budget=80, n_jobs=1))


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.slow
def test_a_study_in_memory_is_not_lost(error, temporary):
    with pytest.raises(error) as caught:
        learn(Planted(), budget=60, n_jobs=1, progress=stop_after(25, error))
    folder = named_folder(" ".join([str(caught.value), *getattr(caught.value, "__notes__", [])]))
    assert len(load(folder).runs) == 25
    resumed = learn(Planted(), budget=60, n_jobs=1, path=folder)
    assert outcome_of(resumed) == outcome_of(learn(Planted(), budget=60, n_jobs=1))


def test_a_study_in_memory_survives_termination(temporary):
    def terminate(update):
        if update.runs == 25:
            assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(KeyboardInterrupt) as caught:
        learn(Planted(), budget=60, n_jobs=1, progress=terminate)
    assert len(load(named_folder(str(caught.value))).runs) == 25
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.slow
def test_a_larger_budget_adds_a_round_whether_or_not_the_study_had_finished(tmp_path):
    first = list(learn(Planted(), budget=60, n_jobs=1, path=tmp_path / "a").runs)
    extended = learn(Planted(), budget=150, n_jobs=2, path=tmp_path / "a")
    assert list(extended.runs)[: len(first)] == first
    assert 120 < len(extended.runs) <= 150
    old, new = (
        {(r.subdomain, r.case) for r in extended.runs if (r.round, r.step) == (number, "validate")}
        for number in (0, 1)
    )
    assert old and new and not old & new
    for budget, runs in ((60, 20), (150, 100)):
        with pytest.raises(KeyboardInterrupt):
            learn(
                Planted(), budget=budget, n_jobs=1, path=tmp_path / "b", progress=stop_after(runs)
            )
    resumed = learn(Planted(), budget=150, n_jobs=1, path=tmp_path / "b")
    assert outcome_of(resumed) == outcome_of(extended)


def changed(problem=None, **attributes):
    problem = problem or Planted()
    vars(problem).update(attributes)
    return problem


@pytest.fixture(scope="module")
def finished():
    return learn(Planted(), budget=100, n_jobs=1)


@pytest.mark.parametrize(
    ("problem", "settings", "named"),
    [
        (Planted(), {"seed": 1}, "seed is 0, not 1"),
        (Planted(), {"method": "paper"}, "method"),
        (Planted(), {"width": 8}, "width"),
        (Planted(), {"validation": 0.2}, "validation"),
        (Planted(), {"start": "optimum"}, "start"),
        (Planted(), {"budget": 99}, "budget 100, above 99"),
        (Planted(), {"budget": 101}, "too small to extend"),
        (changed(maximize=True), {}, "maximize"),
        (changed(space=Space({**Planted.space, "y": Real(0, 2, default=1)})), {}, "genes y"),
        (changed(subdomains=lambda: Planted().subdomains()[:2]), {}, "differ in large"),
        (Planted(spread=0.06), {}, "solver or its instances have changed"),
    ],
)
def test_another_study_is_refused_by_name(problem, settings, named, finished, tmp_path):
    finished.save(tmp_path)
    with pytest.raises(InputError, match=named):
        learn(problem, n_jobs=1, path=tmp_path, **{"budget": 100, **settings})
    assert outcome_of(load(tmp_path)) == outcome_of(finished)


@pytest.mark.parametrize(
    "is_changed",
    [
        lambda heuristic, instance, seed: instance > 1e5,
        lambda heuristic, instance, seed: 10 < instance < 1e5,
        lambda heuristic, instance, seed: heuristic == Planted.space.default,
        lambda heuristic, instance, seed: heuristic["x"] > 0.5,
    ],
    ids=["held out", "one subdomain", "the baseline", "half of the space"],
)
@pytest.mark.slow
def test_a_solver_that_changed_only_in_part_is_noticed(is_changed, tmp_path):
    learn(Troubled(is_changed, math.sqrt), budget=60, n_jobs=1, path=tmp_path)
    with pytest.raises(InputError, match="solver or its instances have changed"):
        learn(Troubled(is_changed, float), budget=120, n_jobs=1, path=tmp_path)


def test_an_edit_to_a_function_that_solve_calls_is_checked_thoroughly(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def study_with(penalty):
        (tmp_path / "edited.py").write_text(
            f"import toys\ndef penalty(seed):\n    return {penalty}\n"
            "class Edited(toys.Planted):\n    def solve(self, heuristic, instance, seed):\n"
            "        return super().solve(heuristic, instance, seed) + penalty(seed)\n"
        )
        monkeypatch.delitem(sys.modules, "edited", raising=False)
        problem = importlib.import_module("edited").Edited()
        return learn(problem, budget=100, n_jobs=1, path=tmp_path / "study")

    rare = study_with("0").runs[60].seed
    with pytest.warns(UserWarning, match="has been edited"):
        assert study_with("0 * seed").finished
    with pytest.warns(UserWarning), pytest.raises(InputError, match="have changed"):
        study_with(f"seed == {rare}")


def test_a_timed_solver_is_never_run_again(tmp_path):
    problem = changed(Logged(tmp_path / "log"), noise="timed")
    for _ in range(2):
        study = learn(problem, budget=40, n_jobs=1, path=tmp_path)
        assert len(calls(tmp_path / "log")) == len(study.runs)


def test_a_changed_instance_file_is_named_and_a_moved_one_is_not(tmp_path):
    def study_of(folder):
        problem = Troubled(faulty.always, float)
        problem.subdomains = lambda: [Subdomain("files", sorted(folder.iterdir()))]
        return learn(problem, budget=30, n_jobs=1, path=tmp_path / "study")

    (tmp_path / "data").mkdir()
    for name in "abcd":
        (tmp_path / "data" / f"{name}.txt").write_text(name)
    first = outcome_of(study_of(tmp_path / "data"))
    moved = (tmp_path / "data").rename(tmp_path / "moved")
    assert outcome_of(study_of(moved)) == first
    (moved / "c.txt").write_text("changed")
    with pytest.raises(InputError, match=r"differ in c\.txt"):
        study_of(moved)
