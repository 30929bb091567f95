"""Scenarios of SMAC, ParamILS and AClib, read as they are."""

from teacher.external.smac.options import is_scenario
from teacher.external.smac.scenario import read_scenario

__all__ = ["is_scenario", "read_scenario"]
