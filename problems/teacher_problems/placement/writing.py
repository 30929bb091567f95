"""A placement as a Bookshelf .pl file, and as a picture."""

from typing import Any

import numpy as np

from teacher_problems.placement.circuit import Circuit, Solution
from teacher_problems.placement.measures import net_spans


def pl_text(circuit: Circuit, solution: Solution) -> str:
    """The solution as a Bookshelf `.pl` file."""
    lines = ["UCLA pl 1.0", ""]
    for name in circuit.names[: circuit.cells]:
        left, bottom, orientation, *_ = *solution[name], "N"
        lines.append(f"{name} {left:.15g} {bottom:.15g} : {orientation}")
    fixed = slice(circuit.cells, None)
    for name, (left, bottom), mark in zip(
        circuit.names[fixed], circuit.corners[fixed], circuit.marks, strict=True
    ):
        lines.append(f"{name} {left:.15g} {bottom:.15g} : {mark}")
    return "\n".join(lines) + "\n"


def draw(circuit: Circuit, solution: Solution, ax: Any = None) -> Any:
    """Draw rows, pads and cells on matplotlib axes, and return the figure.

    A cell's colour is the mean length of its nets, so badly placed regions stand out.
    """
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure

    ax = ax or Figure(figsize=(8, 7), dpi=150, layout="constrained").subplots()
    placed, rows = circuit.placed(solution), circuit.rows
    lengths, count = net_spans(placed).sum(axis=1), len(placed.names)
    totals = np.bincount(placed.pin_nodes, lengths[placed.pin_nets], count)
    means = (totals / np.maximum(np.bincount(placed.pin_nodes, minlength=count), 1))[: placed.cells]
    cell_boxes, fixed_boxes = np.split(_boxes(placed.corners, placed.sizes), [placed.cells])
    row_sizes = np.column_stack([rows.right - rows.left, rows.height])
    row_boxes = _boxes(np.column_stack([rows.left, rows.bottom]), row_sizes)
    edge = min(0.5, 10 / np.sqrt(placed.cells))
    cells = PolyCollection(list(cell_boxes), array=means, edgecolors="white", linewidths=edge)
    ax.add_collection(PolyCollection(list(row_boxes), facecolors="0.88"))
    ax.add_collection(PolyCollection(list(fixed_boxes), facecolors="0.6", edgecolors="white"))
    ax.add_collection(cells)
    ax.plot(*fixed_boxes.mean(axis=1).T, ".", color="0.25", markersize=3)  # a pad may be a point
    ax.autoscale_view()
    ax.set(aspect="equal", title=f"{placed.cells:,} cells, wire length {lengths.sum():,.0f}")
    ax.figure.colorbar(cells, ax=ax, shrink=0.7, label="mean length of the cell's nets")
    return ax.figure


def _boxes(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return corners[:, None] + sizes[:, None] * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
