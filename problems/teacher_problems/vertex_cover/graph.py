"""Graphs, and a generator of random ones."""

from typing import NamedTuple

import numpy as np


class Graph(NamedTuple):
    vertices: int
    edges: np.ndarray  # int32, a row for each edge, each edge once, vertices counted from 0
    node_limit: int = 100_000

    def ranks(self, seed: int) -> np.ndarray:
        """Each vertex's place by rising degree, which gives good clique covers; ties at random."""
        degrees = np.bincount(self.edges.ravel(), minlength=self.vertices)
        return (degrees + np.random.default_rng(seed).random(self.vertices)).argsort().argsort()


def random_graph(vertices: int, density: float, node_limit: int, seed: int) -> Graph:
    """Each pair of vertices is joined with probability `density`."""
    is_joined = np.random.default_rng(seed).random((vertices, vertices)) < density
    edges = np.argwhere(np.triu(is_joined, 1))
    return Graph(vertices, np.ascontiguousarray(edges, np.int32), node_limit)
