"""Open solvers, tuned for time on a folder of instances."""

from teacher_problems.solvers.cadical import Cadical
from teacher_problems.solvers.cp_sat import CpSat
from teacher_problems.solvers.highs import Highs
from teacher_problems.solvers.scip import Scip

__all__ = ["Cadical", "CpSat", "Highs", "Scip"]
