"""One run of SCIP, and what it cost."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from pyscipopt import SCIP_PARAMSETTING, Model

from teacher import Expression, Outcome
from teacher_problems.scip_branching.instances import Instance
from teacher_problems.scip_branching.rule import PASS, FormulaRule

# What an iteration of strong branching and a node cost, in ordinary LP iterations, under each of
# the settings. `experiments/scip_rules.py calibrate` fits them to CPU seconds.
WEIGHTS = {"default": (0.3, 15.0), "tree": (0.7, 3.0)}
_PROOFS = {  # SCIP's status: the measure that reports it
    "optimal": "optimal",
    "infeasible": "infeasible",
    "unbounded": "unbounded",
    "inforunbd": "infeasible_or_unbounded",
}


def trial(score: Expression, instance: Instance, seed: int) -> Outcome:
    """A run that is judged by its `work`. A proof that there is no optimum finishes it too."""
    with _optimized(score, instance, seed) as model:
        measures, solution = _findings(model, instance)
        if model.getStatus() in _PROOFS:
            return Outcome(measures, solution)
        # Among runs that met the limit, the one nearest to a proof is the best.
        measures["work"] = instance.work_limit * (1 + min(model.getGap(), 1))
        return Outcome(measures, solution, "censored")


def answer(score: Expression, instance: Instance, seed: int) -> Outcome:
    """A run that is judged by its solution's `cost`, since each model has its own direction."""
    with _optimized(score, instance, seed) as model:
        measures, solution = _findings(model, instance)
        if proof := _PROOFS.get(model.getStatus()):
            measures[proof] = 1
        if solution is None:
            return Outcome(measures, None, "unsolved")
        value = measures["value"]
        measures["cost"] = 0 - value if model.getObjectiveSense() == "maximize" else value
        return Outcome(measures, solution, "finished" if proof else "censored")


@contextmanager
def _optimized(score: Expression, instance: Instance, seed: int) -> Iterator[Model]:
    with opened(instance, seed) as model:
        _LimitedRule(score, instance).include_in(model)
        with _errors_of_callbacks():
            model.optimize()
        is_within_limit = effort(model, instance.settings)["work"] <= instance.work_limit
        if model.getStatus() == "userinterrupt" and is_within_limit:
            raise KeyboardInterrupt  # SCIP caught a Ctrl-C
        yield model


def _findings(model: Model, instance: Instance) -> tuple[dict[str, Any], dict[str, float] | None]:
    measures = effort(model, instance.settings)
    if not model.getNSols() or model.getStatus() in ("unbounded", "inforunbd"):
        return measures | {"value": None}, None
    return measures | {"value": model.getObjVal()}, _best_solution(model)


@contextmanager
def opened(instance: Instance, seed: int) -> Iterator[Model]:
    """A quiet model of the instance, with its settings and SCIP's own branching rules."""
    model = Model()
    try:
        model.hideOutput()
        with TemporaryDirectory() as folder:
            file = Path(folder, f"instance.{instance.form}")
            file.write_text(instance.text, encoding="utf-8")
            model.readProblem(str(file))
        model.setParam("randomization/randomseedshift", seed)
        if instance.settings == "tree":
            _keep_only_the_tree(model)
        if instance.start is not None:
            start = model.createSol()
            for variable in model.getVars():
                start[variable] = instance.start.get(variable.name, 0.0)
            model.addSol(start)
        yield model
    finally:
        model.free()  # a model and its rule refer to each other, which would keep both for long


def effort(model: Model, settings: str) -> dict[str, Any]:
    """Counts that repeat exactly, and `work`, their sum weighted to follow CPU time."""
    nodes, iterations = model.getNTotalNodes(), model.getNLPIterations()
    strong = model.getNStrongbranchLPIterations()
    strong_weight, node_weight = WEIGHTS[settings]
    return {
        "work": round(iterations + strong_weight * strong + node_weight * nodes),
        "nodes": nodes,
        "lp_iterations": iterations,
        "strong_iterations": strong,
    }


class _LimitedRule(FormulaRule):
    """SCIP's own limit on nodes would be kindest to the rule that spends most on each."""

    def __init__(self, score: Expression, instance: Instance) -> None:
        super().__init__(score)
        self._instance = instance

    def branchexeclp(self, allowaddcons: bool) -> dict[str, Any]:
        if effort(self.model, self._instance.settings)["work"] > self._instance.work_limit:
            self.model.interruptSolve()
            return PASS
        return super().branchexeclp(allowaddcons)


@contextmanager
def _errors_of_callbacks() -> Iterator[None]:
    """PySCIPOpt turns them into "unspecified error", so a signal to stop would be a failed run."""
    lost: list[Any] = []
    usual_hook, sys.unraisablehook = sys.unraisablehook, lost.append
    try:
        yield
    except Exception as error:
        raise lost[-1].exc_value if lost else error from None
    finally:
        sys.unraisablehook = usual_hook


def _keep_only_the_tree(model: Model) -> None:
    for switch in (model.setPresolve, model.setSeparating, model.setHeuristics):
        switch(SCIP_PARAMSETTING.OFF)
    model.setParams({"misc/usesymmetry": 0, "conflict/enable": False})


def _best_solution(model: Model) -> dict[str, float]:
    solution = {}
    for variable in model.getVars():
        value = cast(float, model.getVal(variable))
        if variable.vtype() != "CONTINUOUS":
            value = round(value)
        if not model.isZero(value):
            solution[variable.name] = value
    return solution
