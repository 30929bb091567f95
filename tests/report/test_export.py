"""The exported files, run or compiled as their users would."""

import csv
import io
import json
import shutil
import subprocess

import pytest
from matplotlib.mathtext import MathTextParser

from inspected import ODD_NAMES, Odd, study_of
from teacher import Formula, InputError, evaluate, export, load
from teacher.formula.latex import escape

INPUTS = [(3.0, 2.0, 1.0), (0.0, 0.0, 0.0), (-1e300, 1e-300, 7.0)]


@pytest.fixture
def study():
    return study_of(Odd, 120)


def expected(heuristic):
    return [x for a in INPUTS for x in (heuristic["class"].function(*a), heuristic["a_b$"](x=a[0]))]


@pytest.mark.parametrize("which", ["baseline", "pick"])
def test_python_has_the_parameters_and_every_formula(study, which):
    source, heuristic, module = export(study, "python", heuristic=which), getattr(study, which), {}
    exec(source, module)
    first, second = module["formula_class"], module["a_b_"]
    assert [x for a in INPUTS for x in (first(*a), second(a[0]))] == expected(heuristic)
    assert module["PARAMETERS"] == {name: heuristic[name] for name in ("=1+1", "<script>", "λ")}
    assert "teacher" not in source


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_c_compiles_and_agrees(study, tmp_path):
    awkward = next(n for n, c in study.candidates.items() if "*/" in c.heuristic["=1+1"])
    heuristic = study.heuristic(awkward)
    calls = "".join(f'printf("%a %a ", formula_class{a}, a_b_({a[0]}));' for a in INPUTS)
    main = f'int main(void) {{ {calls} printf("%a|%s", HEURISTIC__SCRIPT_, HEURISTIC__1_1); }}'
    source = f"{export(study, 'c', heuristic=f'h{awkward}')}#include <stdio.h>\n{main}\n"
    (tmp_path / "a.c").write_text(source, encoding="utf-8")
    subprocess.run(["cc", "-Wall", "-Werror", "a.c", "-lm"], cwd=tmp_path, check=True)
    numbers, text = subprocess.check_output([tmp_path / "a.out"], text=True).split("|")
    figures = [*expected(heuristic), heuristic["<script>"]]
    assert list(map(float.fromhex, numbers.split())) == pytest.approx(figures)
    assert text == heuristic["=1+1"]


@pytest.mark.parametrize("language", ["python", "c"])
def test_the_final_clip_explains_itself(language):
    source = getattr(Formula(["x"], default="x * x", bounds=(0, None)).default, language)()
    why, low, high, result = source.removesuffix("}\n").splitlines()[-4:]
    assert "overflow" in why and "NaN" in why
    assert "_low = 0.0" in low and "bound" in low
    assert "_high = 1.797" in high and "highest finite float" in high
    assert "_high" in result and "1.797" not in result


@pytest.mark.parametrize("title", ['a """ b \\N', "*/ x /* ??/", "two\nlines\\"])
def test_a_name_cannot_end_the_comment_that_carries_the_verdict(study, title, monkeypatch):
    monkeypatch.setattr(study.setup, "title", title)
    module = {}
    exec(export(study, "python"), module)
    comment, _ = export(study, "c").split("*/\n\n#include <math.h>")
    assert "*/" not in comment and comment.count("/*") == 1
    latex, _ = export(study, "latex").split("\\begin{align*}")
    assert all(line.startswith("% ") for line in latex.splitlines())
    for words in (module["__doc__"], comment, latex.replace("% ", "")):
        assert f"Verdict: {study.verdict}." in " ".join(words.split())


@pytest.mark.slow
def test_json_leaves_the_verdict_to_standard_error(cli, study, tmp_path):
    study.save(tmp_path / "study")
    done = cli("export", "study", "--to", "json")
    assert json.loads(done.stdout) == study.best.plain()
    assert f"Verdict: {study.verdict}." in done.stderr


def test_json_reads_back(study):
    assert Odd.space.heuristic(json.loads(export(study, "json"))) == study.best
    name = ODD_NAMES[0]
    assert json.loads(export(study, "json", heuristic=name)) == study.specialists[name].plain()
    with pytest.raises(InputError, match="did you mean 'pick'"):
        export(study, "json", heuristic="pik")


def test_csv_has_every_run_and_nothing_that_a_spreadsheet_would_run(study):
    rows = list(csv.DictReader(io.StringIO(export(study, "csv"))))
    assert [float(r["value"]) if r["value"] else None for r in rows] == [
        r.value for r in study.runs
    ]
    assert {"'=1+1", "λ"} <= {row["subdomain"] for row in rows}
    assert not any(cell.startswith(("=", "@", "+")) for row in rows for cell in row.values())
    assert rows[0]["heuristic.<script>"] == "-0.5"
    assert any(row["measure.<waiting>"] for row in rows)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("λ", r"{\lambda}"),
        ("a_b", r"\mathit{a\_b}"),
        ("Δt", r"\mathit{{\Delta}t}"),
        ("größe", r"\mathit{gr\ddot{o}\text{ß}e}"),
    ],
)
def test_a_variables_name_can_be_typeset(name, source):
    assert Formula([name], default=name).default.latex() == source
    assert MathTextParser("path").parse(f"${source}$").width > 0


def test_latex_keeps_names_as_text(study):
    assert escape(r"a_b$ \x{%} λ") == r"a\_b\$ \textbackslash{}x\{\%\} ${\lambda}$"
    assert r"\text{a\_b\$} &= \operatorname{clip}" in export(study, "latex")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(study, tmp_path):
    table = evaluate(Odd(), {"[a]_$": {}, "100%\n": study}, cases=3, n_jobs=1).latex()
    body = export(study, "latex") + table.replace("名", "")  # pdflatex has no font for that
    document = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}"
    (tmp_path / "a.tex").write_text(document + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_the_command_replaces_a_file_only_when_asked(cli, study, tmp_path):
    study.save(tmp_path / "study")
    (tmp_path / "out").write_text("mine")
    command = ["export", "study", "--to", "python", "--out", "out"]
    assert "--force" in cli(*command, status=2).stderr
    assert (tmp_path / "out").read_text() == "mine"
    cli(*command, "--force")
    assert (tmp_path / "out").read_text("utf-8") == export(load(tmp_path / "study"), "python")


@pytest.mark.slow
def test_a_portfolio_that_is_not_there_is_refused_in_one_line(study, cli, tmp_path):
    study.save(tmp_path / "study")
    done = cli("export", "study", "--to", "c", "--heuristic", "portfolio", status=2)
    [line] = done.stderr.splitlines()
    assert "no rule" in line
