"""What may be learned: the genes, the rules between them, and the heuristics that they allow."""

from teacher.space.genes import Categorical, Integer, Ordinal, Parameter, Real
from teacher.space.heuristic import Heuristic
from teacher.space.space import Space

__all__ = ["Categorical", "Heuristic", "Integer", "Ordinal", "Parameter", "Real", "Space"]
