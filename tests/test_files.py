"""Which files are instances, and how many there can be."""

import itertools
from pathlib import Path

import pytest

from teacher import Command, InputError, Real, Space, Subdomain, export, learn, read_subdomains
from teacher.external.irace import read_scenario
from teacher.report.page import html_report

SPACE = Space({"x": Real(0, 1, default=0.5)})


def program(instances, folder):
    return Command(
        command=["echo", "{x}", "{instance}"], measures={"cost": r"^(\S+)"}, space=SPACE,
        instances=instances, folder=folder,
    )  # fmt: skip


@pytest.mark.parametrize("out", ["runs/mine-1", "deep/study", "."])
@pytest.mark.parametrize("reader", ["irace", "folder", "glob", "data"])
@pytest.mark.slow
def test_nothing_that_teacher_writes_is_an_instance(tmp_path, reader, out):
    data = tmp_path / "data"
    (data / "deep").mkdir(parents=True)
    for name in ("deep/1.csv", "deep/2.html", "deep/runs"):
        (data / name).write_text(name)
    files = {"scenario.txt": "trainInstancesDir = 'data'", "parameters.txt": 'x "" i (1, 9)'}
    for name, text in (files | {"target-runner": "echo 1"}).items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    def found():
        subdomains = {
            "irace": lambda: read_scenario(tmp_path / "scenario.txt").subdomains(),
            "folder": lambda: program(".", data).subdomains(),
            "glob": lambda: program("**", data).subdomains(),
            "data": lambda: read_subdomains(program(".", data), data),
        }[reader]()
        return {subdomain.name: list(subdomain.instances) for subdomain in subdomains}

    before = found()
    study = learn(program({"a": {"values": range(9)}}, data), budget=20, n_jobs=1, path=data / out)
    for to, suffix in {"csv": "csv", "python": "py", "c": "c", "latex": "tex"}.items():
        for name in ("baseline", "pick"):
            (data / "deep" / f"{name}.{suffix}").write_text(export(study, to, heuristic=name))
    if reader == "irace":
        (data / "deep" / "report.html").write_text(html_report(study), "utf-8")
    assert found() == before and [len(each) for each in before.values()] == [3]


@pytest.mark.parametrize("kind", ["cnf", "json", "log"])
def test_logs_and_exports_beside_a_programs_instances_are_skipped(tmp_path, caplog, kind):
    instances = {f"{number}.{kind}": f"[{number}]" for number in range(9)}
    strays = {"best.json": '{"x": 0.25}', "README": "", "nohup.out": ""}
    if kind != "log":
        strays |= {f"logs/{number}.log": "" for number in range(18)}
    (tmp_path / "logs").mkdir()
    for name, text in (instances | strays).items():
        (tmp_path / name).write_text(text)
    [subdomain] = program(".", tmp_path).subdomains()
    assert [file.name for file in subdomain.instances] == list(instances)
    assert len(caplog.records) == 1 and "README" in caplog.text
    read = program(".", tmp_path).subdomains_in_folder(tmp_path)
    assert [each.name for each in read] == list(instances)


def test_a_glob_takes_any_kind_of_file(tmp_path):
    for name in ("a.cnf", "b.cnf", "c.log"):
        (tmp_path / name).write_text(name)
    assert len(program("*", tmp_path).subdomains()[0].instances) == 3


@pytest.mark.parametrize("count", [10**9, 10**30])
def test_too_many_listed_instances_are_refused(tmp_path, count):
    with pytest.raises(InputError, match="limit of 1,000,000"):
        Subdomain("a", range(count))
    with pytest.raises(InputError, match="limit of 1,000,000"):
        program({"a": {"values": range(count)}}, tmp_path).subdomains()


def test_a_reader_that_never_ends_is_refused(tmp_path):
    problem = program(".", tmp_path)
    problem.read = lambda path: itertools.count()
    with pytest.raises(InputError, match="limit of 1,000,000"):
        read_subdomains(problem, Path(__file__))
