"""A user's class, what its solver returns, and its files."""

import json
from collections import namedtuple

import numpy as np
import pytest

import teacher
from teacher import (
    InputError,
    Outcome,
    Problem,
    Subdomain,
    hold_out,
    learn,
    read_subdomains,
    read_text,
)
from teacher.data import read_instances
from teacher.outcome import as_result
from toys import Planted

MEASURES = {"area": 3, "moves": np.int64(7)}


def planted_with(**members):
    def solve(self, heuristic, instance, seed):
        pytest.fail("the solver ran")

    return type("Mine", (Planted,), {"solve": solve, **members})()


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"space": {"x": (0, 1)}}, "set `space` to a Space"),
        ({"solve": Problem.solve}, r"add `def solve\(self, heuristic, instance, seed\)`"),
        ({"solve": lambda self, heuristic, instance: 0}, "`solve` must be a method of the form"),
        ({"read": lambda self: []}, r"def read\(self, path\)"),
        ({"subdomains": []}, r"def subdomains\(self\)"),
        ({"subdomains": lambda self: None}, "must return a list of Subdomain"),
        ({"subdomains": lambda self: {"a": [1]}}, "must return a list of Subdomain"),
        ({"subdomains": lambda self: [Subdomain("a", [1])] * 2}, "two named 'a'"),
        ({"maximise": True}, "`maximise` has no effect"),
        ({"minimize": False}, "`minimize` has no effect"),
        ({"maximize": "yes"}, "True or False"),
        ({"noise": "time"}, "did you mean 'timed'"),
        ({"threads": 0}, "threads must be"),
        ({"budget": "many"}, "budget must be"),
        ({"at_most": {"moves": 1}}, "set `objective`"),
        ({"objective": "area", "at_most": {"area": 1}}, "other than `objective`"),
        ({"objective": "area", "at_least": {"moves": 0}}, "above 0"),
        ({"heuristics": [{"x": 1}]}, "must map each rival"),
        ({"heuristics": {"far": {"x": 2}}}, "'far': x: 2 is not a number from"),
        ({"heuristics": {"baseline": {"x": 1}}}, "rename"),
    ],
)
def test_a_mistake_in_a_class_is_named_before_any_run(members, cause):
    with pytest.raises(InputError, match=f"Mine.*{cause}"):
        teacher.learn(planted_with(**members), n_jobs=1)


def test_the_class_is_not_a_problem():
    with pytest.raises(InputError, match=r"pass an instance, Planted\(\)"):
        teacher.learn(Planted, n_jobs=1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": 20}, "must be text"),
        ({"instances": []}, "no instances"),
        ({"instances": "data/"}, "must be a list"),
        ({"instances": iter([1])}, "must be a list"),
        ({"instances": lambda size, seed: 0}, "one argument, a seed"),
        ({"role": "tests"}, "did you mean 'test'"),
        ({"weight": -1}, "above 0"),
    ],
)
def test_a_mistake_in_a_subdomain_is_named(changes, cause):
    with pytest.raises(InputError, match=cause):
        Subdomain(**{"name": "a", "instances": int, **changes})


@pytest.mark.parametrize(
    ("returned", "objective", "status", "value"),
    [
        (-1.5, None, "finished", -1.5),
        (np.float32(2), None, "finished", 2),
        (np.array(2), None, "finished", 2),
        ({"area": 3}, None, "finished", 3),
        (MEASURES, "moves", "finished", 7),
        (Outcome(MEASURES, status="censored"), "area", "censored", 3),
        (Outcome(status="unsolved"), None, "unsolved", None),
        (Outcome({"area": np.inf}, status="unsolved"), "area", "unsolved", None),
    ],
)
def test_what_solve_may_return(returned, objective, status, value):
    assert as_result(returned, objective)[:2] == (status, value)


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (None, "returned None"),
        (np.nan, "not a finite number"),
        (10**400, "too large"),
        ("3", "not a number"),
        (np.ones(2), "not a number"),
        ((3, [0, 1]), "Outcome(value, solution)"),
        (MEASURES, "set `objective`"),
        (Outcome(1, solution=object()), "use lists, dicts"),
        (Outcome(status="failed", error=KeyError("licence")), "licence"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_anything_else_is_a_failure_that_names_its_cause(returned, cause):
    result = as_result(returned, None)
    assert result.status == "failed"
    assert cause in result.error


def test_a_solution_may_hold_numpy_values_and_keys():
    solution = [{np.int64(4): np.arange(2), "cover": {np.int8(2), 1}}]
    stored = as_result(Outcome(1, solution), None).solution
    assert json.loads(stored) == [{"4": [0, 1], "cover": [1, 2]}]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def test_each_subfolder_is_a_subdomain_and_strays_are_named(tmp_path, caplog):
    write(tmp_path, {"a/x": "1 2", "a/.x": "3", "b/y": "4", "b/README": "Sizes.", "loose": "5"})
    found = {s.name: s.instances for s in read_subdomains(Planted(), tmp_path)}
    assert found == {"a": {"a/x#1": 1, "a/x#2": 2}, "b": {"b/y": 4}}
    assert "README" in caplog.text
    assert "loose" in caplog.text


def test_each_file_is_a_subdomain_if_no_subfolder_holds_instances(tmp_path):
    write(tmp_path, {"x": "1", "y": "2", "notes/README": "Sizes."})
    assert [s.name for s in read_subdomains(Planted(), tmp_path)] == ["x", "y"]
    with pytest.raises(InputError, match=r"holds no instances.*README"):
        read_subdomains(Planted(), tmp_path / "notes")


@pytest.mark.parametrize(
    ("read", "cause"),
    [
        (Problem.read, "cannot read files"),
        (lambda self, path: 3, "a list of instances"),
        (lambda self, path: namedtuple("Graph", "size edges")(1, []), "a list of instances"),
        (lambda self, path: [], "x: holds no instances"),
        (lambda self, path: 1 / 0, "x: ZeroDivisionError"),
    ],
)
def test_a_mistake_in_read_is_named(tmp_path, read, cause):
    write(tmp_path, {"x": "1"})
    with pytest.raises(InputError, match=cause):
        read_instances(planted_with(read=read), tmp_path / "x")


def test_text_files_from_other_systems(tmp_path):
    file = tmp_path / "x"
    file.write_bytes(b"\xef\xbb\xbf1\r\ncaf\xe9\r")
    assert read_text(file) == "1\ncaf\\xe9\n"
    file.write_text("1", encoding="utf-16")
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_text(file)


def test_holding_out_by_name_or_share():
    subdomains = [Subdomain(f"{name}.txt", [name]) for name in ("ab", "cd", "ef", "gh")]

    def held(which):
        return [s.name for s in hold_out(subdomains, which) if s.role == "test"]

    assert held(["ab.txt", "ef"]) == ["ab.txt", "ef.txt"]
    assert held("cd") == ["cd.txt"]
    assert [len(held(share)) for share in (0, 0.01, 0.5, 0.99)] == [0, 1, 2, 3]
    for which in (["xy"], 1.0):
        with pytest.raises(InputError, match="hold out"):
            held(which)
    with pytest.raises(InputError, match="two or more"):
        hold_out(subdomains[:1], 0.5)


@pytest.mark.parametrize("is_link", [False, True])
def test_no_instance_is_both_held_out_and_learned_on(tmp_path, is_link):
    write(tmp_path, {"a/x": "1", "b/y": "2", "c/z": "3"})
    if is_link:  # known for the same file, although each instance holds its own path
        (tmp_path / "b/again").symlink_to(tmp_path / "a/x")
        problem = planted_with(read=lambda self, path: [(str(path), 1)])
    else:
        write(tmp_path, {"b/again": "1"})
        problem = Planted()
    subdomains = read_subdomains(problem, tmp_path)
    problem.subdomains = lambda: hold_out(subdomains, "b")
    with pytest.raises(InputError, match="b/again is held out in 'b', but 'a' has the same"):
        learn(problem, n_jobs=1)
    assert [s.role for s in hold_out(subdomains, ["a", "b"])] == ["test", "test", "learn"]
    assert [s.role for s in hold_out(subdomains, "c")] == ["learn", "learn", "test"]
