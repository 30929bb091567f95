"""Imports run one way, and problems see only what any user sees."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import teacher

ROOT = Path(__file__).resolve().parents[1]
ORDER = [
    "errors", "files", "syntax", "sources", "processes", "compiled", "outcome", "effort", "formula",
    "space", "problem", "unused_settings", "data", "stats", "external", "evaluation", "storage",
    "results", "analysis", "search", "engine", "multistart", "report", "cli", "__main__",
]  # fmt: skip
DISPLAYED = ("results", "analysis", "multistart")  # their results print themselves
PUBLIC = {"teacher", "teacher.__file__", *(f"teacher.{name}" for name in teacher.__all__)}
PUBLIC |= {f"teacher.stats.{name}" for name in teacher.stats.__all__}


def sources(folder):
    """Each module's text by its full name, in which a package's ends with `__init__`."""
    files = {file.relative_to(folder.parent): file for file in folder.rglob("*.py")}
    assert files
    return {".".join(n.with_suffix("").parts): f.read_text("utf-8") for n, f in files.items()}


def imports(module, node, when="at once"):
    """Each full name that is imported, and when: "at once", "in a call" or "for types"."""
    match node:
        case ast.Import(names):
            yield from ((alias.name, when) for alias in names)
        case ast.ImportFrom(origin, names, level):
            origin = resolve_name("." * level + (origin or ""), module.rpartition(".")[0])
            yield from ((f"{origin}.{alias.name}", when) for alias in names)
        case ast.FunctionDef():
            when = "in a call"
        case ast.If(ast.Name("TYPE_CHECKING")):
            when = "for types"
    for child in ast.iter_child_nodes(node):
        yield from imports(module, child, when)


def backward_imports(module, text):
    own = module.split(".")[1]
    for name, when in imports(module, ast.parse(text)):
        package, part, *_ = [*name.split("."), ""]
        is_for_display = own in DISPLAYED and part == "report" and when == "in a call"
        is_later = package == "teacher" and part not in ORDER[: ORDER.index(own) + 1]
        if package == "teacher_problems" or (is_later and not is_for_display):
            yield f"{module} imports {name}"


def private_names(module, text):
    """Those of teacher's that are imported, or reached through `teacher.` or `teacher.stats.`."""
    tree = ast.parse(text)
    names = {name for name, _ in imports(module, tree)}
    names |= {ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    ours = (name.split(".") for name in names if name.split(".")[0] == "teacher")
    return {".".join(parts[: 3 if "stats" in parts else 2]) for parts in ours} - PUBLIC


def test_each_part_imports_only_from_itself_and_earlier_ones():
    modules = sources(ROOT / "teacher")
    del modules["teacher.__init__"]
    assert {module.split(".")[1] for module in modules} == set(ORDER)
    assert not [found for each in modules.items() for found in backward_imports(*each)]


def test_no_modules_import_each_other_in_a_circle():
    modules = sources(ROOT / "teacher")
    needs = {
        module: {
            needed
            for name, when in imports(module, ast.parse(text))
            for needed in (name, name.rpartition(".")[0])
            if needed in modules and when == "at once"
        }
        for module, text in modules.items()
    }
    assert "teacher.engine.engine" in needs["teacher.engine.learn"]
    TopologicalSorter(needs).prepare()  # raises CycleError, which names the circle


def test_problems_use_only_public_names():
    for module, text in sources(ROOT / "problems" / "teacher_problems").items():
        assert not private_names(module, text), module


@pytest.mark.parametrize(
    "text",
    [
        "from teacher.engine.engine import Engine",
        "from ..report import text",
        "from teacher import learn",
        "import teacher",
        "if True:\n    import teacher.report.text",
        "def f():\n    import teacher.cli",
        "def f():\n    import teacher_problems",
    ],
)
def test_a_backward_import_is_noticed(text):
    assert list(backward_imports("teacher.analysis.study_tables", text))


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
