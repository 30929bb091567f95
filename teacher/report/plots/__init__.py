"""The report's plots. Each draws on a given matplotlib axis, or on a new one, and returns it."""

from teacher.report.plots.evidence import ablation, front, gains, instances, measures, pwin, sizes
from teacher.report.plots.heuristics import formula, parameters, response, tree
from teacher.report.plots.learning import progress
from teacher.report.plots.restarts import fits

__all__ = [
    "ablation",
    "fits",
    "formula",
    "front",
    "gains",
    "instances",
    "measures",
    "parameters",
    "progress",
    "pwin",
    "response",
    "sizes",
    "tree",
]
