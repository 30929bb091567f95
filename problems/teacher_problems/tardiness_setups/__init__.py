"""Total weighted tardiness on one machine, with setups that depend on the job before."""

from teacher_problems.tardiness_setups.problem import TardinessSetups

__all__ = ["TardinessSetups"]
