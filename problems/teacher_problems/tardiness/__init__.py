"""Total weighted tardiness on one machine."""

from teacher_problems.tardiness.problem import Tardiness

__all__ = ["Tardiness"]
