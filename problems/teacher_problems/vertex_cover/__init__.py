"""Minimum vertex cover: learn which vertex to branch on."""

from teacher_problems.vertex_cover.graph import Graph, random_graph
from teacher_problems.vertex_cover.problem import VARIABLES, VertexCover

__all__ = ["VARIABLES", "Graph", "VertexCover", "random_graph"]
