"""Set-ups for irace, read as they are. Their files are R, of which nothing is ever run."""

from teacher.external.irace.scenario import read_scenario

__all__ = ["read_scenario"]
