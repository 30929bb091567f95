"""The tutorials of docs/programs.md, with smaller budgets."""

import json
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from teacher import learn
from teacher.cli.problems import find_problem

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(params=["generated", "published"])
def sat(request, tmp_path):
    shutil.copy(EXAMPLES / "minisat" / "minisat.toml", tmp_path)
    formulas = {}
    if request.param == "published":
        for family in ("uf200", "uuf200", "flat200", "quasigroup"):
            for file in (request.getfixturevalue("shared_data") / "sat" / family).glob("*.cnf"):
                formulas[family, file.name] = file.read_text().partition("\n%")[0]
    else:
        rng = random.Random(0)
        for family, size in (("small", 30), ("uuf200", 50)):
            for number in range(8):
                clauses = (rng.sample(range(1, size + 1), 3) for _ in range(4 * size))
                lines = (" ".join(str(rng.choice([v, -v])) for v in c) + " 0" for c in clauses)
                formulas[family, f"{number}.cnf"] = f"p cnf {size} {4 * size}\n" + "\n".join(lines)
    for (family, name), text in formulas.items():
        (tmp_path / "sat" / family).mkdir(parents=True, exist_ok=True)
        (tmp_path / "sat" / family / name).write_text(text + "\n")
    return tmp_path / "sat"


@needs("minisat")
def test_minisat(sat, cli):
    study = json.loads(cli("learn", "minisat.toml", "--budget", 40, "--jobs", 1, "--json").stdout)
    assert study["runs"] <= 40 and "failed" not in study["statuses"]
    assert [row["subdomain"] for row in study["validation"] if row["role"] == "test"] == ["uuf200"]
    formula = min(sat.glob("*/*.cnf"))
    typed = (
        study["command_line"].replace("SEED", "1").replace("INSTANCE", shlex.quote(str(formula)))
    )
    assert f"-rfirst={study['best']['rfirst']} " in typed
    assert subprocess.run(shlex.split(typed), capture_output=True).returncode in (10, 20)


def test_the_page_shows_the_scenario_that_is_tested():
    _, scenario = (EXAMPLES / "minisat" / "minisat.toml").read_text().split("\n", 1)
    assert scenario in (EXAMPLES.parent / "docs" / "programs.md").read_text(encoding="utf-8")


def half_perimeters(cells, placed):
    """With every pin at the centre of its cell, as in fract."""
    centres, nets = {}, {}
    for name, *box in (line.split()[:5] for line in placed.splitlines()):
        left, bottom, right, top = map(int, box)
        centres[name] = (left + right) / 2, (bottom + top) / 2
    for words in map(str.split, cells.splitlines()):
        if words[:1] in (["cell"], ["pad"]):
            owner = words[-1]
        elif words[:1] == ["pin"]:
            nets.setdefault(words[4], []).append(centres[owner])
    return sum(max(axis) - min(axis) for net in nets.values() for axis in zip(*net, strict=True))


@pytest.fixture
def graywolf(tmp_path, shared_data):
    shutil.copytree(shared_data / "placement" / "graywolf", tmp_path / "circuits")
    return lambda *options: find_problem(
        str(EXAMPLES / "graywolf" / "graywolf.py"), [f"folder={tmp_path}", *options]
    )


@needs("graywolf")
def test_graywolfs_measure_is_the_plain_wire_length_and_every_setting_arrives(graywolf, tmp_path):
    seen = {}

    def recomputed(output, scratch):
        seen.update({file.suffix: file.read_text(errors="replace") for file in scratch.iterdir()})
        return half_perimeters(seen[".cel"], seen[".pl1"])

    tutorial = graywolf()
    measures = {**tutorial.measures, "recomputed": recomputed}
    problem = type(tutorial)(measures=measures, objective="wire_length")
    heuristic = problem.space.heuristic({"vertical_weight": 3, "aspect_ratio": 2})
    found = problem.solve(heuristic, tmp_path / "circuits" / "fract.cel", 5).value
    assert found["wire_length"] == pytest.approx(found["recomputed"], rel=0.002)
    assert re.search(r"seed is: 5\b", seen[".out"])
    assert int(re.findall(r"FINAL TOTAL INTERCONNECT LENGTH: (\d+)", seen[".out"])[-1]) > (
        1.2 * found["wire_length"]
    )
    assert len([row for row in seen[".pl2"].splitlines() if row[:1].isdigit()]) > 6


@needs("graywolf")
def test_graywolf(graywolf):
    assert [s.role for s in graywolf().subdomains()] == ["learn", "test"]
    study = learn(graywolf("instances=circuits/fract.cel"), budget=18, n_jobs=1)
    assert study.plain()["statuses"] == {"finished": len(study.runs)}
    assert f"*vertical_wire_weight : {study.best['vertical_weight']}" in study.command_line
