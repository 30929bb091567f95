"""Standard-cell placement by a TimberWolf-style annealer."""

from teacher_problems.placement.problem import Placement

__all__ = ["Placement"]
