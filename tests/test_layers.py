"""Imports run one way, and problems see only what any user sees."""

import ast
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import teacher

ROOT = Path(__file__).resolve().parents[1]
ORDER = [
    "errors", "formatting", "files", "syntax", "sources", "processes", "compiled", "outcome",
    "effort", "formula", "space", "problem", "problem_checks", "unused_settings", "data", "stats",
    "external", "evaluation", "storage", "results", "search", "engine", "analysis", "multistart",
    "report", "cli", "__main__",
]  # fmt: skip
SQL = re.compile(
    r"\b(SELECT\b.*\bFROM|(INSERT|REPLACE)\b.*\bINTO|UPDATE \w+ SET|DELETE FROM|PRAGMA"
    r"|(CREATE|ALTER|DROP) (TABLE|INDEX|VIEW))\b",
    re.DOTALL,
)
PUBLIC = {"teacher", "teacher.__file__", *(f"teacher.{name}" for name in teacher.__all__)}
PUBLIC |= {f"teacher.stats.{name}" for name in teacher.stats.__all__}


def sources(folder):
    """Each module's text by its full name, in which a package's ends with `__init__`."""
    files = {file.relative_to(folder.parent): file for file in folder.rglob("*.py")}
    assert files
    return {".".join(n.with_suffix("").parts): f.read_text("utf-8") for n, f in files.items()}


def imports(module, tree):
    """Each full name that is imported: at once, in a call, or only for types."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(origin, names, level):
                origin = resolve_name("." * level + (origin or ""), module.rpartition(".")[0])
                yield from (f"{origin}.{alias.name}" for alias in names)


def backward_imports(module, text):
    own = module.split(".")[1]
    for name in imports(module, ast.parse(text)):
        package, part, *_ = [*name.split("."), ""]
        is_later = package == "teacher" and part not in ORDER[: ORDER.index(own) + 1]
        if package == "teacher_problems" or is_later:
            yield f"{module} imports {name}"


def check_for_circles(modules):
    """Raises CycleError, which names the circle. A name from a package needs its `__init__`."""

    def home(name):
        parent = name.rpartition(".")[0]
        options = name, f"{name}.__init__", parent, f"{parent}.__init__"
        return next((option for option in options if option in modules), None)

    needs = {module: {*map(home, imports(module, ast.parse(t)))} for module, t in modules.items()}
    TopologicalSorter(needs).prepare()


def has_sql(module, text):
    tree = ast.parse(text)
    strings = (str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))
    formatted = (ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.JoinedStr))
    methods = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    return (
        any(name.startswith("sqlite3") for name in imports(module, tree))
        or any(map(SQL.search, [*strings, *formatted]))
        or bool(methods & {"execute", "executemany", "executescript"})
    )


def private_names(module, text):
    """Those of teacher's that are imported, or reached through `teacher.` or `teacher.stats.`."""
    tree = ast.parse(text)
    names = set(imports(module, tree))
    names |= {ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    ours = (name.split(".") for name in names if name.split(".")[0] == "teacher")
    return {".".join(parts[: 3 if "stats" in parts else 2]) for parts in ours} - PUBLIC


def test_each_part_imports_only_from_itself_and_earlier_ones():
    modules = sources(ROOT / "teacher")
    del modules["teacher.__init__"]
    assert {module.split(".")[1] for module in modules} == set(ORDER)
    assert not [found for each in modules.items() for found in backward_imports(*each)]


def test_no_modules_import_each_other_in_a_circle():
    check_for_circles(sources(ROOT / "teacher"))


@pytest.mark.parametrize(
    "back",
    [
        "from teacher.results.study import Study",
        "def f():\n    from . import study",
        "if TYPE_CHECKING:\n    import teacher.results.study",
    ],
)
@pytest.mark.slow
def test_a_circle_is_noticed(back):
    modules = sources(ROOT / "teacher")
    modules["teacher.results.findings"] += back
    with pytest.raises(CycleError):
        check_for_circles(modules)


def test_only_storage_has_sql():
    found = {module for module, text in sources(ROOT / "teacher").items() if has_sql(module, text)}
    assert {module.split(".")[1] for module in found} == {"storage"}, found


@pytest.mark.parametrize(
    "text",
    [
        "import sqlite3",
        "connection.execute(query)",
        "rows('SELECT id FROM runs')",
        "rows(f'SELECT {columns} FROM runs')",
    ],
)
def test_sql_is_noticed(text):
    assert has_sql("teacher.results.study", text)


def test_problems_use_only_public_names():
    for module, text in sources(ROOT / "problems" / "teacher_problems").items():
        assert not private_names(module, text), module


@pytest.mark.parametrize(
    "text",
    [
        "from teacher.multistart.bandit import Bandit",
        "from ..report import text",
        "from teacher import learn",
        "import teacher",
        "if True:\n    import teacher.report.text",
        "def f():\n    import teacher.report.page",
        "def f():\n    import teacher_problems",
    ],
)
def test_a_backward_import_is_noticed(text):
    assert list(backward_imports("teacher.analysis.stored", text))


@pytest.mark.parametrize(
    "text",
    [
        "from teacher.errors import whole",
        "from teacher.stats.choice import mean_pwin",
        "import teacher\nteacher.errors.whole",
    ],
)
def test_a_private_name_is_noticed(text):
    assert private_names("teacher_problems.tsp", text)


def test_every_public_name_exists():
    assert all(hasattr(teacher, name) for name in teacher.__all__)


def test_importing_teacher_and_calling_a_formula_loads_no_heavy_library():
    script = (
        "import sys, teacher, teacher.cli;"
        "teacher.Formula(['x'], default='1 / x').default(x=2);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "scipy", "sympy", "deap", "matplotlib"} & set(loaded)
