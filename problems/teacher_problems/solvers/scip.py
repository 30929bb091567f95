"""SCIP, through PySCIPOpt."""

import contextlib
import time
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from teacher import InputError
from teacher_problems.solvers import features
from teacher_problems.solvers.answers import INFEASIBLE, OPTIMAL, UNBOUNDED, Answer
from teacher_problems.solvers.cutoff import counting_down
from teacher_problems.solvers.options import Option, listed_in
from teacher_problems.solvers.solver import Solver, missing

# Each of these stands for dozens of parameters, as `set heuristics emphasis fast` does.
_EMPHASES = {
    "heuristics": "setHeuristics",
    "separating": "setSeparating",
    "presolving": "setPresolve",
}
_LEVELS = ("off", "fast", "default", "aggressive")
_PROOFS = {
    "optimal": OPTIMAL,
    "gaplimit": OPTIMAL,
    "infeasible": INFEASIBLE,
    "unbounded": UNBOUNDED,
    "inforunbd": UNBOUNDED,
    "userinterrupt": None,
}


class Scip(Solver):
    """SCIP's parameters, for time on your LP and MPS files."""

    suffixes = (".mps", ".lp", ".cip", ".opb", ".fzn", ".pip", ".osil")
    curated = {
        **dict.fromkeys(_EMPHASES, _LEVELS),
        "separating/maxroundsroot": (1, 3, 10, 30, -1),
        "separating/maxrounds": (0, 1, -1),
        "separating/aggregation/freq": [-1, 10],
        "separating/gomory/freq": [-1, 10],
        "presolving/maxrestarts": [0, -1],
        "propagating/probing/maxprerounds": [0, -1],
        "conflict/enable": None,
        "misc/usesymmetry": [0],
        "branching/relpscost/maxreliable": (0, 1, 2, 5, 10),
        "branching/relpscost/sbiterofs": (0, 1000, 10_000, 100_000),
        "branching/relpscost/initcand": (3, 10, 30, 100),
        "branching/pscost/priority": [20_000],  # above the default rule's
        "nodeselection/childsel": ["h", "d", "u"],
        "nodeselection/dfs/stdpriority": [300_000],
        "lp/pricing": ["l", "s", "q", "d"],
    }
    conditions = {
        name: "separating != 'off'" for name in curated if name.startswith("separating/")
    } | {
        name: "`branching/pscost/priority` < 20000"
        for name in curated
        if name.startswith("branching/relpscost/")
    }
    never_tuned = r"^(limits|numerics|randomization|reading|exact)/|^lp/check|tol$|ignore"
    our_limits = ("limits/time",)
    usage = """scip.set
scip -s scip.set -f MODEL    # in PySCIPOpt: model.readParams("scip.set")"""

    def installed(self) -> tuple[str, dict[str, Option]]:
        if not find_spec("pyscipopt"):
            raise missing("SCIP", "pip install pyscipopt")
        model = _quiet()
        with TemporaryDirectory() as folder:
            file = Path(folder, "all.set")
            model.writeParams(str(file), comments=True, onlychanged=False, verbose=False)
            options = listed_in(file.read_text(encoding="utf-8"))
        self._emphases = {
            (name, level): _emphasis(name, level) for name in _EMPHASES for level in _LEVELS
        }
        version = f"{model.getMajorVersion()}.{model.getMinorVersion()}.{model.getTechVersion()}"
        return version, options | dict.fromkeys(_EMPHASES, Option("default", choices=_LEVELS))

    def settings(self, heuristic: Mapping[str, Any]) -> dict[str, Any]:
        single, settings = super().settings(heuristic), dict[str, Any]()
        for name in _EMPHASES:
            settings |= self._emphases[name, single.pop(name, "default")]
        return settings | single

    def features(self, instance: Path) -> dict[str, float]:
        model = _quiet()
        _read(model, instance)
        variables, kinds = model.getNVars(), (model.getNBinVars(), model.getNIntVars())
        lengths = np.array([model.getConsNVars(row) for row in model.getConss() if row.isLinear()])
        sizes = features.of_model(variables, model.getNConss(), *kinds)
        return sizes | features.of_matrix(variables, lengths)

    def run(self, settings: Mapping[str, Any], file: Path, seed: int, seconds: float) -> Answer:
        model = _quiet()
        try:
            began = time.process_time()
            model.setParams({"randomization/randomseedshift": seed, **settings})
            _read(model, file)
            seconds -= time.process_time() - began
            with counting_down(seconds, 1, lambda left: left or model.interruptSolve()):
                model.optimizeNogil()
            return _answer(model)
        finally:
            model.free()

    def written(self, settings: Mapping[str, Any]) -> str:
        return "".join(f"{name} = {self.text_of(name, v)}\n" for name, v in settings.items())


def _quiet() -> Any:
    from pyscipopt import Model

    model = Model()
    model.hideOutput()
    return model


def _emphasis(name: str, level: str) -> dict[str, Any]:
    from pyscipopt import SCIP_PARAMSETTING

    model = _quiet()
    before = model.getParams()
    getattr(model, _EMPHASES[name])(getattr(SCIP_PARAMSETTING, level.upper()))
    return {key: value for key, value in model.getParams().items() if value != before[key]}


def _read(model: Any, file: Path) -> None:
    with contextlib.suppress(OSError):
        model.readProblem(str(file))
        if model.getNVars():  # it takes text that is no model for an empty one
            return
    raise InputError("SCIP finds no model in it")


def _answer(model: Any) -> Answer:
    if (status := model.getStatus()) not in _PROOFS:
        raise RuntimeError(f"SCIP ended with: {status}")
    proof, bound = _PROOFS[status], model.getDualbound()
    if proof in (INFEASIBLE, UNBOUNDED) or not model.getNSols():
        return Answer(proof)
    return Answer(proof, model.getPrimalbound(), None if model.isInfinity(abs(bound)) else bound)
