"""CP-SAT, through OR-Tools."""

import re
from collections.abc import Callable, Mapping
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from teacher import InputError
from teacher_problems.solvers import features
from teacher_problems.solvers.answers import INFEASIBLE, OPTIMAL, Answer
from teacher_problems.solvers.cutoff import counting_down
from teacher_problems.solvers.files import is_compressed, plain_name
from teacher_problems.solvers.options import Option, flag
from teacher_problems.solvers.solver import Solver, missing

_BINARY, _TEXT = (".pb", ".bin"), (".pbtxt", ".textproto", ".txt")
_A_VARIABLE = re.compile(r"\bvariables\s*:?\s*[{<\[]")
_CONSTRAINTS = {
    "linear": ("linear",),
    "logic": ("bool_or", "bool_and", "bool_xor", "at_most_one", "exactly_one"),
    "interval": ("interval",),
    "no_overlap": ("no_overlap", "no_overlap_2d"),
    "cumulative": ("cumulative", "reservoir"),
    "routing": ("circuit", "routes"),
}
_PROOFS = {"OPTIMAL": OPTIMAL, "INFEASIBLE": INFEASIBLE, "FEASIBLE": None, "UNKNOWN": None}


class CpSat(Solver):
    """CP-SAT's parameters, for time on your model files."""

    suffixes = _BINARY + _TEXT
    curated = {
        "linearization_level": (0, 1, 2),
        "search_branching": [
            "AUTOMATIC_SEARCH", "FIXED_SEARCH", "PORTFOLIO_SEARCH", "LP_SEARCH",
            "PSEUDO_COST_SEARCH", "PORTFOLIO_WITH_QUICK_RESTART_SEARCH",
        ],
        "optimize_with_core": None,
        "cp_model_presolve": None,
        "max_presolve_iterations": (1, 3),
        "cp_model_probing_level": (0, 1, 2),
        "symmetry_level": (0, 1, 2),
        "cut_level": (0, 1),
        "add_lp_constraints_lazily": None,
        "exploit_all_lp_solution": None,
        "use_sat_inprocessing": None,
        "use_phase_saving": None,
        "use_erwa_heuristic": None,
        "initial_polarity": ["POLARITY_TRUE", "POLARITY_FALSE"],
        "use_precedences_in_disjunctive_constraint": None,
        "use_dynamic_precedence_in_disjunctive": None,
        "use_overload_checker_in_cumulative": None,
    }  # fmt: skip
    conditions = {
        "max_presolve_iterations": "cp_model_presolve",
        "cut_level": "linearization_level > 0",
        "add_lp_constraints_lazily": "linearization_level > 0",
        "exploit_all_lp_solution": "linearization_level > 0",
    }
    never_tuned = r"tolerance|gap_limit|^max_(det|number_of|memory)|^stop_|^mip_|^debug_|seed"
    never_tuned += "|^enumerate_|_only$|^fix_variables"
    our_limits = ("max_time_in_seconds", "num_workers", "num_search_workers")
    tolerance = 1e-9
    usage = """cp-sat.txt
solver.parameters.merge_text_format(open("cp-sat.txt").read())    # in Python, before solving"""

    def installed(self) -> tuple[str, dict[str, Option]]:
        if not find_spec("ortools"):
            raise missing("CP-SAT", "pip install ortools")
        from ortools.sat.sat_parameters_pb2 import SatParameters

        fields = (f for f in SatParameters.DESCRIPTOR.fields if not f.is_repeated)
        return version("ortools"), {field.name: _option(field) for field in fields}

    def converter(self, file: Path) -> Callable[[bytes], bytes] | None:
        """Python's CP-SAT reads only plain text."""
        if plain_name(file).endswith(_BINARY):
            return _as_text
        return bytes if is_compressed(file) else None

    def settings(self, heuristic: Mapping[str, Any]) -> dict[str, Any]:
        """Another number of workers runs other searches, so what was learned holds for this one."""
        settings = super().settings(heuristic)
        return settings and {"num_workers": self.threads} | settings

    def features(self, instance: Path) -> dict[str, float]:
        model = _read(instance).proto
        rows, variables = list(model.constraints), len(model.variables)
        binary = sum(list(variable.domain) == [0, 1] for variable in model.variables)
        found = features.of_model(variables, len(rows), binary, variables - binary)
        for group, kinds in _CONSTRAINTS.items():
            count = sum(getattr(row, f"has_{kind}")() for row in rows for kind in kinds)
            found[f"{group}_share"] = features.ratio(count, len(rows))
        has_objective = model.has_objective() or model.has_floating_point_objective()
        return found | {"has_objective": float(has_objective)}

    def run(self, settings: Mapping[str, Any], file: Path, seed: int, seconds: float) -> Answer:
        from ortools.sat.python import cp_model

        solver, ours = cp_model.CpSolver(), {"random_seed": seed, "num_workers": self.threads}
        solver.parameters.merge_text_format(self.written({**ours, **settings}))

        def stop_at_zero(left: float) -> None:
            if not left:
                solver.stop_search()

        with counting_down(seconds, self.threads, stop_at_zero):
            status = solver.status_name(solver.solve(_read(file)))
        if status not in _PROOFS:
            raise ValueError(f"CP-SAT refuses {file.name}: {solver.solution_info()}")
        if status in ("INFEASIBLE", "UNKNOWN"):
            return Answer(_PROOFS[status])
        return Answer(_PROOFS[status], solver.objective_value, solver.best_objective_bound)

    def written(self, settings: Mapping[str, Any]) -> str:
        return "".join(f"{name}: {self.text_of(name, v)}\n" for name, v in settings.items())


def _read(file: Path) -> Any:
    from ortools.sat.python.cp_model import CpModel

    model = CpModel()
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    if not (_A_VARIABLE.search(text) and model.proto.parse_text_format(text)):
        raise InputError("CP-SAT finds no model in it")
    return model


def _option(field: Any) -> Option:
    default = field.default_value
    if enum := field.enum_type:
        return Option(enum.values_by_number[default].name, choices=tuple(enum.values_by_name))
    return flag(default) if isinstance(default, bool) else Option(default)


def _as_text(binary: bytes) -> bytes:
    from google.protobuf.message import DecodeError
    from ortools.sat.cp_model_pb2 import CpModelProto

    try:
        return str(CpModelProto.FromString(binary)).encode()
    except DecodeError:
        raise InputError("not a CP-SAT model in binary format") from None
