"""HiGHS, through highspy."""

import math
import time
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from teacher import InputError
from teacher_problems.solvers import features
from teacher_problems.solvers.answers import INFEASIBLE, OPTIMAL, UNBOUNDED, Answer
from teacher_problems.solvers.cutoff import counting_down
from teacher_problems.solvers.options import Option, Span, listed_in
from teacher_problems.solvers.solver import Solver, missing

_FOR_MIPS = {
    "presolve": ["choose", "off"],
    "mip_allow_restart": None,
    "mip_detect_symmetry": None,
    "mip_allow_cut_separation_at_nodes": None,
    "mip_find_analytic_centre": None,
    "mip_heuristic_effort": Span(0.005, 0.5),
    "mip_heuristic_run_feasibility_jump": None,
    "mip_heuristic_run_rins": None,
    "mip_heuristic_run_rens": None,
    "mip_heuristic_run_root_reduced_cost": None,
    "mip_heuristic_run_zi_round": None,
    "mip_heuristic_run_shifting": None,
    "mip_pscost_minreliable": (0, 1, 2, 4, 8, 16),
    "mip_lp_age_limit": Span(2, 50),
    "mip_pool_age_limit": Span(2, 100),
    "mip_pool_soft_limit": Span(1, 20_000),
}
_FOR_LPS = {
    "presolve": ["choose", "off"],
    "solver": ["choose", "ipm"],
    "simplex_strategy": [1, 4],  # dual, primal
    "simplex_scale_strategy": [0, 2, 3, 4],
    "simplex_dual_edge_weight_strategy": [-1, 0, 1, 2],
    "simplex_primal_edge_weight_strategy": [-1, 0, 1, 2],
    "simplex_update_limit": Span(50, 5000),
}
_PROOFS = {
    "kOptimal": OPTIMAL,
    "kInfeasible": INFEASIBLE,
    "kUnbounded": UNBOUNDED,
    "kUnboundedOrInfeasible": UNBOUNDED,
    "kTimeLimit": None,
}


class Highs(Solver):
    """HiGHS's options, for time on your LP and MPS files."""

    suffixes = (".mps", ".lp")
    curated = _FOR_MIPS | _FOR_LPS
    conditions = {
        "simplex_strategy": "solver == 'choose'",
        "simplex_dual_edge_weight_strategy": "simplex_strategy == 1",
        "simplex_primal_edge_weight_strategy": "simplex_strategy == 4",
    }
    never_tuned = r"tolerance|_gap|^mip_max_|iteration_limit|^objective_|^infinite_|matrix_value"
    never_tuned += "|relaxation|crossover|seed"
    our_limits = ("time_limit", "threads")
    usage = """highs.opt
highs --options_file highs.opt MODEL    # in highspy: h.readOptions("highs.opt")"""

    def installed(self) -> tuple[str, dict[str, Option]]:
        if not find_spec("highspy"):
            raise missing("HiGHS", "pip install highspy")
        highs = _quiet()
        with TemporaryDirectory() as folder:
            highs.writeOptions(str(file := Path(folder, "options.txt")))
            return highs.version(), listed_in(file.read_text(encoding="utf-8"))

    def curated_for(self, files: Sequence[Path]) -> Mapping[str, Any]:
        is_mip = any(f["binary_share"] or f["integer_share"] for f in map(self.features, files))
        return _FOR_MIPS if is_mip else _FOR_LPS

    def features(self, instance: Path) -> dict[str, float]:
        model = _read(_quiet(), instance).getLp()
        is_whole = np.array(list(map(int, model.integrality_)) or [0] * model.num_col_) > 0
        is_unit = (np.array(model.col_lower_) == 0) & (np.array(model.col_upper_) == 1)
        kinds = int((is_whole & is_unit).sum()), int((is_whole & ~is_unit).sum())
        lengths = np.bincount(np.array(model.a_matrix_.index_, int), minlength=model.num_row_)
        sizes = features.of_model(model.num_col_, model.num_row_, *kinds)
        return sizes | features.of_matrix(model.num_col_, lengths)

    def run(self, settings: Mapping[str, Any], file: Path, seed: int, seconds: float) -> Answer:
        highs = _quiet()
        ours = {"random_seed": seed, "threads": self.threads, "time_limit": float(seconds)}
        for name, value in {**ours, **settings}.items():
            if highs.setOptionValue(name, value).name == "kError":
                raise ValueError(f"HiGHS refuses {name} = {value}")
        _read(highs, file)
        began = time.monotonic()

        def move_limit(left: float) -> None:
            highs.setOptionValue("time_limit", time.monotonic() - began + left)

        # Its only other way to be stopped is a callback, which would slow every run.
        with counting_down(seconds, self.threads, move_limit):
            highs.run()
        status, info = highs.getModelStatus(), highs.getInfo()
        if status.name not in _PROOFS:
            raise RuntimeError(f"HiGHS ended with: {highs.modelStatusToString(status)}")
        proof, value = _PROOFS[status.name], info.objective_function_value
        if proof in (INFEASIBLE, UNBOUNDED) or not (proof or info.primal_solution_status == 2):
            return Answer(proof)
        bound = info.mip_dual_bound if info.mip_node_count >= 0 else value if proof else math.inf
        return Answer(proof, value, bound if math.isfinite(bound) else None)

    def written(self, settings: Mapping[str, Any]) -> str:
        texts = {n: str(v).lower() if isinstance(v, bool) else v for n, v in settings.items()}
        return "".join(f"{name} = {text}\n" for name, text in texts.items())


def _quiet() -> Any:
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    return highs


def _read(highs: Any, file: Path) -> Any:
    """It takes text that is no model for an empty one."""
    if highs.readModel(str(file)).name == "kError" or not highs.getNumCol():
        raise InputError("HiGHS finds no model in it")
    return highs
