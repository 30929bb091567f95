"""Symbolic formulas: their text, their meaning, and the forms that they run in."""

from teacher.formula.expression import Expression
from teacher.formula.gene import Formula
from teacher.formula.program import Program

__all__ = ["Expression", "Formula", "Program"]
