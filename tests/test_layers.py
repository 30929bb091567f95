"""Imports run one way, and problems see only what any user sees."""

import ast
import subprocess
import sys
from pathlib import Path

import teacher

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    "errors files syntax sources compiled outcome formula space problem data stats",
    "external",
    "evaluation",
    "archive",
    "study",
    "learning analysis multistart",
    "report",
    "cli __main__",
]
LAYER = {part: number for number, parts in enumerate(LAYERS) for part in parts.split()}
DISPLAYED = ("study", "analysis", "multistart")  # their results print themselves


def imports(file):
    """Each full name that the file imports, and whether that happens at its top level."""
    module = ast.parse(file.read_text(encoding="utf-8"))
    for node in ast.walk(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name, node in module.body) for alias in node.names)


def test_each_layer_imports_only_from_its_own_and_earlier_ones():
    backward = []
    for file in {*(ROOT / "teacher").rglob("*.py")} - {ROOT / "teacher" / "__init__.py"}:
        own = file.relative_to(ROOT / "teacher").parts[0].removesuffix(".py")
        assert own in LAYER, f"give {own} a place in LAYERS"
        for name, is_eager in imports(file):
            package, part, *_ = [*name.split("."), ""]
            assert package != "teacher_problems", f"{file} imports a problem"
            is_for_display = own in DISPLAYED and part == "report" and not is_eager
            is_later = package == "teacher" and LAYER.get(part, len(LAYERS)) > LAYER[own]
            if is_later and not is_for_display:
                backward.append(f"{file.name} imports {name}")
    assert not backward


def test_problems_use_only_public_names():
    public = {"teacher", *(f"teacher.{name}" for name in teacher.__all__)}
    public |= {f"teacher.stats.{name}" for name in teacher.stats.__all__}
    for file in (ROOT / "problems").rglob("*.py"):
        used = {name for name, _ in imports(file) if name.split(".")[0] == "teacher"}
        assert used <= public, file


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
