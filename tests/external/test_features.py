"""The features of a program's instances."""

import math

import pytest

from teacher import Command, InputError, Real, Space
from teacher.external.scenario import Scenario


@pytest.fixture
def program(tmp_path):
    (tmp_path / "data").mkdir()
    for name, text in {"a.cnf": "1\n", "b.cnf": "1\n2\n"}.items():
        (tmp_path / "data" / name).write_text(text)

    def made(table=None, **settings):
        if table is not None:
            (tmp_path / "features.csv").write_text(table)
            settings["feature_file"] = "features.csv"
        space, command = Space({"x": Real(0, 1, default=0.5)}), ["true", "{x}", "{instance}"]
        return Command(command=command, space=space, instances="data", folder=tmp_path, **settings)

    return made


def features_of(problem):
    return list(map(problem.features, problem.subdomains()[0].instances))


def test_there_are_none_by_default(program):
    assert features_of(program()) == [{}, {}]


@pytest.mark.parametrize("name", ["a", "a.cnf", "data/a.cnf", "./data/a.cnf", "{}/data/a.cnf"])
def test_a_row_names_its_file_in_any_usual_way(program, tmp_path, caplog, name):
    first, second = features_of(program(f"file,size,odd\n{name.format(tmp_path)},3,NA\n"))
    assert first["size"] == 3 and math.isnan(first["odd"]) and math.isnan(second["size"])
    assert "has no features of b.cnf" in caplog.text


@pytest.mark.parametrize(
    "script", ['echo "lines: $(wc -l < $0)"', 'echo lines=$(wc -l < $0)', "wc -l < $0 | sed "
    "'s/.*/{\"lines\": &}/'"],
)  # fmt: skip
def test_a_command_adds_to_the_table(program, script):
    problem = program("file,size\na,3\nb,4", feature_command=["sh", "-c", script, "{instance}"])
    assert features_of(problem) == [{"size": 3, "lines": 1}, {"size": 4, "lines": 2}]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"table": "file;size\na;3"}, "with commas"),
        ({"table": "a,3\nb,4"}, "expected a header"),
        ({"table": "file,size\na,big"}, "features.csv:2: size is 'big', not a number"),
        ({"feature_command": ["true"]}, "needs an {instance}"),
        ({"feature_command": ["true", "{instance}", "{x}"]}, "unknown placeholder"),
        ({"feature_command": ["false", "{instance}"]}, "exited with code 1"),
        ({"feature_command": ["true", "{instance}"]}, "expected lines such as"),
    ],
)
def test_mistakes_are_named(program, settings, cause):
    with pytest.raises(InputError, match=cause):
        features_of(program(**settings))


def test_a_scenario_has_them_too(program, tmp_path):
    program("file,size\na,3\nb,4")
    (tmp_path / "s.toml").write_text("""
        command = ["true", "{x}", "{instance}"]
        instances = "data"
        feature_file = "features.csv"
        space.x = { type = "real", low = 0, high = 1, default = 0 }
    """)
    assert features_of(Scenario(tmp_path / "s.toml")) == [{"size": 3}, {"size": 4}]
