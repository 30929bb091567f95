"""The largest common edge subgraph of two graphs: learn which vertices to match."""

from teacher_problems.common_subgraph.pairs import Pair, planted_pair
from teacher_problems.common_subgraph.problem import CommonSubgraph

__all__ = ["CommonSubgraph", "Pair", "planted_pair"]
