"""DIMACS (.clq, .col) and PACE (.gr) graph files."""

from pathlib import Path

import numpy as np

from teacher_problems.reading import Line, read_lines
from teacher_problems.vertex_cover.graph import Graph

MAX_VERTICES = 10_000
WORK_LIMIT = 1_000_000  # nodes times vertices: about ten milliseconds


def read_graph(path: Path) -> Graph:
    lines = read_lines(path)
    start = next((i for i, line in enumerate(lines) if line.keyword == "p"), None)
    if start is None:
        raise lines[0].error("not a DIMACS or PACE graph: no line says `p edge vertices edges`")
    for line in lines[:start]:  # a title may come first
        if line.keyword == "e" or all(field.isdigit() for field in line.fields):
            raise line.error("an edge comes before the `p` line")
    header = lines[start]
    _, kind, vertex_field, edge_field = header.expect("p edge vertices edges")
    if kind.lower() not in ("edge", "edges", "col", "td", "vc", "tw"):
        raise header.error(f"`p {kind}` is not an undirected graph; expected `p edge` or `p td`")
    vertices = header.whole(vertex_field, "the number of vertices", 1, MAX_VERTICES)
    stated = header.whole(edge_field, "the number of edges")

    listed = [_edge(line, vertices) for line in lines[start + 1 :] if line.keyword != "c"]
    edges = np.column_stack(np.divmod(np.unique(np.array(listed, np.int32)), vertices))
    if stated not in (len(listed), len(edges)):  # some files count repeats, and some do not
        raise header.error(f"this line promises {stated} edges, but the file lists {len(listed)}")
    return Graph(vertices, edges, WORK_LIMIT // vertices)


def _edge(line: Line, vertices: int) -> int:
    """Its cell in the upper triangle of the adjacency matrix."""
    if line.keyword == "n":
        raise line.error("vertex weights are not supported; remove the `n` lines")
    ends = line.expect("vertex vertex" if line.keyword != "e" else "e vertex vertex")[-2:]
    first, second = sorted([line.whole(end, "a vertex", 1, vertices) - 1 for end in ends])
    return first * vertices + second
