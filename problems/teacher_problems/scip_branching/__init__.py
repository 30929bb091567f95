"""Mixed-integer programs in SCIP: learn which variable to branch on."""

from teacher_problems.scip_branching.installing import install
from teacher_problems.scip_branching.instances import Instance
from teacher_problems.scip_branching.problem import ScipBranching, practice
from teacher_problems.scip_branching.variables import VARIABLES

__all__ = ["VARIABLES", "Instance", "ScipBranching", "install", "practice"]
