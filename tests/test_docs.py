"""The examples and links in the README and the manual, and the reference.

A page's ```python blocks run, in order, as one script; fence a fragment as ```py. The tutorial is
followed step by step. Commands on other pages need data or time, so they are only parsed.
"""

import ast
import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import teacher
from teacher import cli
from teacher.cli.problems import installed_problems
from teacher.report import plots

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^ *|&& )teacher (.*?)(?= [|>&]|$)", re.MULTILINE)
PATHS = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NAMES = [page.relative_to(ROOT).as_posix() for page in PATHS]
PAGES = {name: BLOCK.findall((ROOT / name).read_text(encoding="utf-8")) for name in NAMES}
TUTORIAL = "docs/tutorial.md"


def code(page, language):
    return "\n".join(text for fence, text in PAGES[page] if fence == language)


def commands(page):
    return COMMAND.findall(code(page, "sh").replace("\\\n", " "))


def output_of(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [p for p in PAGES if code(p, "python") and p != TUTORIAL])
@pytest.mark.slow
def test_the_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text(code(page, "python"), encoding="utf-8")
    output_of([sys.executable, "example.py"], tmp_path)


@pytest.mark.parametrize(("page", "line"), [(p, line) for p in PAGES for line in commands(p)])
def test_the_commands_parse(page, line):
    name, *arguments = shlex.split(line, comments=True)
    given = cli.teacher.commands[name].make_context(name, arguments).params
    if name != "new" and (problem := given.get("name")):
        assert Path(problem).suffix or problem in installed_problems()


@pytest.mark.slow
def test_the_tutorial_can_be_followed(tmp_path):
    alias = f'teacher() {{ {shlex.quote(sys.executable)} -m teacher "$@"; }}\n'
    outputs = []
    for language, text in PAGES[TUTORIAL]:
        if language == "python":  # its first line names its file
            (tmp_path / text.split()[1]).write_text(text, encoding="utf-8")
        elif language == "sh":
            outputs.append(output_of(["sh", "-ec", alias + text], tmp_path))
        else:  # words only: times vary, and rounding may steer a search on another machine
            assert not [
                word for word in re.findall(r"[A-Za-z]{4,}", text) if word not in outputs[-1]
            ]
    in_python, in_numba = (re.findall(r"value = \S+", outputs[step]) for step in (0, -1))
    assert len(in_python) == 3 and in_python == in_numba


def anchors(path):
    prose = BLOCK.sub("", path.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PATHS, ids=NAMES)
def test_the_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchors(target).count(anchor) == 1, (name, anchor)


@pytest.mark.parametrize("module", [teacher, teacher.stats, plots], ids=lambda m: m.__name__)
def test_every_public_name_has_a_docstring_of_its_own(module):
    # From the source, since a dataclass or a named tuple makes up a `__doc__`.
    sources = {name: ast.parse(inspect.getsource(getattr(module, name))) for name in module.__all__}
    bare = [
        name
        for name, source in sources.items()
        if not (ast.get_docstring(source) or ast.get_docstring(source.body[0]))
    ]
    assert not bare


def test_every_public_name_is_in_the_reference():
    pages = (page.read_text(encoding="utf-8") for page in (ROOT / "docs/reference").glob("*.md"))
    listed = re.findall(r"^::: teacher\.(\w+)$", "\n".join(pages), re.MULTILINE)
    assert sorted(listed) == sorted(teacher.__all__)
