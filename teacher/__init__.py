"""Learn parameters and formulas for black-box solvers, and check that they generalize."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from teacher.data import hold_out, read_subdomains
from teacher.errors import InputError, SolverError, StorageError
from teacher.files import read_text
from teacher.formula import Expression, Formula, Program
from teacher.outcome import Outcome, Status
from teacher.problem import Problem, Subdomain
from teacher.space import Categorical, Heuristic, Integer, Ordinal, Real, Space

if TYPE_CHECKING:
    from teacher import stats
    from teacher.analysis.ablation import ablate
    from teacher.analysis.comparing import compare
    from teacher.analysis.evaluating import evaluate
    from teacher.analysis.groups import find_groups
    from teacher.compiled import kernel
    from teacher.engine.learn import learn
    from teacher.engine.learner import Learner
    from teacher.external.command import Command
    from teacher.formula.interpreter import evaluate_formula
    from teacher.multistart.fitting import goodness_of_fit
    from teacher.multistart.result import Multistart
    from teacher.multistart.running import multistart_each, run_multistart
    from teacher.multistart.sampling import hbss, vbss
    from teacher.report.exports import export
    from teacher.report.page import html_report
    from teacher.results.study import Study, load
    from teacher.search.paper.method import Paper

# These need scipy, DEAP, numba or psutil, which take longer to import than everything above.
_ON_DEMAND = {
    "Command": "teacher.external.command",
    "Learner": "teacher.engine.learner",
    "Multistart": "teacher.multistart.result",
    "Paper": "teacher.search.paper.method",
    "Study": "teacher.results.study",
    "ablate": "teacher.analysis.ablation",
    "compare": "teacher.analysis.comparing",
    "evaluate": "teacher.analysis.evaluating",
    "evaluate_formula": "teacher.formula.interpreter",
    "export": "teacher.report.exports",
    "find_groups": "teacher.analysis.groups",
    "goodness_of_fit": "teacher.multistart.fitting",
    "hbss": "teacher.multistart.sampling",
    "html_report": "teacher.report.page",
    "kernel": "teacher.compiled",
    "learn": "teacher.engine.learn",
    "load": "teacher.results.study",
    "multistart_each": "teacher.multistart.running",
    "run_multistart": "teacher.multistart.running",
    "vbss": "teacher.multistart.sampling",
}

__all__ = [
    "Categorical",
    "Command",
    "Expression",
    "Formula",
    "Heuristic",
    "InputError",
    "Integer",
    "Learner",
    "Multistart",
    "Ordinal",
    "Outcome",
    "Paper",
    "Problem",
    "Program",
    "Real",
    "SolverError",
    "Space",
    "Status",
    "StorageError",
    "Study",
    "Subdomain",
    "ablate",
    "compare",
    "evaluate",
    "evaluate_formula",
    "export",
    "find_groups",
    "goodness_of_fit",
    "hbss",
    "hold_out",
    "html_report",
    "kernel",
    "learn",
    "load",
    "multistart_each",
    "read_subdomains",
    "read_text",
    "run_multistart",
    "stats",
    "vbss",
]


def __getattr__(name: str) -> Any:
    if name == "stats":
        return import_module("teacher.stats")
    if name in _ON_DEMAND:
        return getattr(import_module(_ON_DEMAND[name]), name)
    raise AttributeError(f"module 'teacher' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
