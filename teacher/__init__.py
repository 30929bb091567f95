"""Learn parameters and formulas for black-box solvers, and check that they generalize."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from teacher.data import hold_out, read_subdomains
from teacher.effort import Effort
from teacher.errors import InputError, SolverError, StorageError
from teacher.files import read_text
from teacher.formula import Expression, Formula, Program
from teacher.outcome import Cause, Outcome, Status
from teacher.problem import Problem, Subdomain
from teacher.space import Categorical, Heuristic, Integer, Ordinal, Real, Space

if TYPE_CHECKING:
    from teacher import stats
    from teacher.analysis.ablation import ablate
    from teacher.analysis.comparing import compare
    from teacher.analysis.evaluating import evaluate
    from teacher.compiled import kernel
    from teacher.engine.learn import learn
    from teacher.engine.learner import Learner
    from teacher.external.command import Command
    from teacher.external.spaces import read_space
    from teacher.formula.interpreter import evaluate_formula
    from teacher.multistart.fitting import goodness_of_fit
    from teacher.multistart.result import Multistart
    from teacher.multistart.running import multistart_each, run_multistart
    from teacher.multistart.sampling import hbss, vbss
    from teacher.report.exports import export
    from teacher.report.page import html_report
    from teacher.results.study import Study, load
    from teacher.search.guided.method import Guided
    from teacher.search.method import Method
    from teacher.search.models.gaussian_process import GaussianProcess
    from teacher.search.models.model import Model, Posterior
    from teacher.search.paper.method import Paper
    from teacher.search.proposers.genetic import Genetic
    from teacher.search.proposers.proposer import Proposer
    from teacher.search.proposers.steering import Steered
    from teacher.storage.records import Block, Candidate

# These need scipy, DEAP, numba or psutil, which take longer to import than everything above.
_ON_DEMAND = {
    "Command": "teacher.external.command",
    "GaussianProcess": "teacher.search.models.gaussian_process",
    "Genetic": "teacher.search.proposers.genetic",
    "Steered": "teacher.search.proposers.steering",
    "Guided": "teacher.search.guided.method",
    "Method": "teacher.search.method",
    "Block": "teacher.storage.records",
    "Candidate": "teacher.storage.records",
    "Model": "teacher.search.models.model",
    "Posterior": "teacher.search.models.model",
    "Proposer": "teacher.search.proposers.proposer",
    "Learner": "teacher.engine.learner",
    "Multistart": "teacher.multistart.result",
    "Paper": "teacher.search.paper.method",
    "Study": "teacher.results.study",
    "ablate": "teacher.analysis.ablation",
    "compare": "teacher.analysis.comparing",
    "evaluate": "teacher.analysis.evaluating",
    "evaluate_formula": "teacher.formula.interpreter",
    "export": "teacher.report.exports",
    "goodness_of_fit": "teacher.multistart.fitting",
    "hbss": "teacher.multistart.sampling",
    "html_report": "teacher.report.page",
    "kernel": "teacher.compiled",
    "learn": "teacher.engine.learn",
    "load": "teacher.results.study",
    "multistart_each": "teacher.multistart.running",
    "read_space": "teacher.external.spaces",
    "run_multistart": "teacher.multistart.running",
    "vbss": "teacher.multistart.sampling",
}

__all__ = [
    "Block",
    "Candidate",
    "Categorical",
    "Cause",
    "Command",
    "Effort",
    "Expression",
    "Formula",
    "GaussianProcess",
    "Genetic",
    "Guided",
    "Heuristic",
    "InputError",
    "Integer",
    "Learner",
    "Method",
    "Model",
    "Multistart",
    "Ordinal",
    "Outcome",
    "Paper",
    "Posterior",
    "Problem",
    "Program",
    "Proposer",
    "Real",
    "SolverError",
    "Space",
    "Status",
    "Steered",
    "StorageError",
    "Study",
    "Subdomain",
    "ablate",
    "compare",
    "evaluate",
    "evaluate_formula",
    "export",
    "goodness_of_fit",
    "hbss",
    "hold_out",
    "html_report",
    "kernel",
    "learn",
    "load",
    "multistart_each",
    "read_space",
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
