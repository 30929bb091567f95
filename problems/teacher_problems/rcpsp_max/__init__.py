"""Project scheduling under resource limits and minimum and maximum time lags (RCPSP/max)."""

from teacher_problems.rcpsp_max.problem import RcpspMax

__all__ = ["RcpspMax"]
