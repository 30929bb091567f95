"""Pairs of graphs, and a generator of noisy copies."""

from typing import NamedTuple

import numpy as np

from teacher import InputError

MAX_VERTICES = 2000  # a construction takes time in proportion to the cube


class Pair(NamedTuple):
    """Two undirected graphs as adjacency matrices. They may differ in size."""

    first: np.ndarray
    second: np.ndarray

    def padded(self) -> list[np.ndarray]:
        """Checked, in the kernel's type, and made equally large with vertices that have no edge."""
        graphs = list(map(np.asarray, self))
        for graph in graphs:
            if graph.ndim != 2 or not 1 <= len(graph) <= MAX_VERTICES:
                raise InputError(f"give adjacency matrices of 1 to {MAX_VERTICES:,} vertices")
            if not np.array_equal(graph, graph.T == 1) or graph.diagonal().any():
                raise InputError("an adjacency matrix is symmetric, of 0 and 1, with no loops")
        size = max(map(len, graphs))
        return [
            np.pad(graph.astype(np.int16, order="C"), (0, size - len(graph))) for graph in graphs
        ]


def planted_pair(vertices: int, density: float, noise: float, seed: int) -> Pair:
    """A random graph and a shuffled copy, in which the share `noise` of all cells is drawn anew."""
    rng = np.random.default_rng(seed)
    first, fresh, is_redrawn = (
        rng.random((vertices, vertices)) < p for p in (density, density, noise)
    )
    first, second = (np.triu(graph, 1) for graph in (first, np.where(is_redrawn, fresh, first)))
    order = rng.permutation(vertices)
    return Pair(first | first.T, (second | second.T)[order][:, order])
