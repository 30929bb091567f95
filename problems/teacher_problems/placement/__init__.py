"""Standard-cell placement by a TimberWolf-style annealer."""

from teacher_problems.placement.bookshelf import read_pl
from teacher_problems.placement.circuit import Circuit, Rows
from teacher_problems.placement.measures import area, wire_length
from teacher_problems.placement.netlists import random_circuit
from teacher_problems.placement.problem import Placement
from teacher_problems.placement.writing import draw, pl_text

__all__ = [
    "Circuit",
    "Placement",
    "Rows",
    "area",
    "draw",
    "pl_text",
    "random_circuit",
    "read_pl",
    "wire_length",
]
