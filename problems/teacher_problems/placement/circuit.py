"""A circuit and the rows that it is to be placed in."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

Solution = Mapping[str, Sequence[Any]]  # a cell's left and bottom, then MIRRORED if it is
MIRRORED = "FN"  # Bookshelf's name for left and right exchanged


class Rows(NamedTuple):
    """Unbroken runs of sites, in order of bottom and then left. Some may lie side by side."""

    left: np.ndarray
    bottom: np.ndarray
    height: np.ndarray
    sites: np.ndarray
    spacing: float  # from one site to the next

    @property
    def right(self) -> np.ndarray:
        return self.left + self.sites * self.spacing

    def sites_for(self, widths: np.ndarray) -> np.ndarray:
        """The whole sites that each width takes up, with rounding errors forgiven."""
        return np.maximum(np.ceil(widths / self.spacing - 1e-6), 1).astype(np.int64)


class Paths(NamedTuple):
    """Timing paths: lists of nets whose total length has a limit."""

    limits: np.ndarray
    links: np.ndarray  # a row for each net of each path: the path and the net


class Circuit(NamedTuple):
    """The first `cells` nodes are to be placed. The others, pads and blocks, are fixed."""

    names: list[str]
    cells: int
    sizes: np.ndarray  # each node's width and height
    corners: np.ndarray  # each node's left and bottom
    marks: list[str]  # of the fixed nodes, like `FS /FIXED`; sizes and offsets are already turned
    pin_nets: np.ndarray  # rising from 0, with no net left out
    pin_nodes: np.ndarray
    pin_offsets: np.ndarray  # from the node's centre
    rows: Rows
    paths: Paths | None = None
    fast: float = 1  # TimberWolf's fast-n, which divides the number of moves

    @property
    def first_pins(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.pin_nets, prepend=-1))

    def with_central_pins(self) -> "Circuit":
        return self._replace(pin_offsets=np.zeros_like(self.pin_offsets))

    def moved(self, corners: np.ndarray, is_mirrored: np.ndarray) -> "Circuit":
        """The circuit with its cells at these corners."""
        signs = np.ones_like(self.corners)
        signs[np.flatnonzero(is_mirrored), 0] = -1
        return self._replace(
            corners=np.concatenate([corners, self.corners[self.cells :]]),
            pin_offsets=self.pin_offsets * signs[self.pin_nodes],
        )

    def placed(self, solution: Solution) -> "Circuit":
        places = [solution[name] for name in self.names[: self.cells]]
        corners = np.array([place[:2] for place in places], float)
        return self.moved(corners, np.array([MIRRORED in place for place in places]))


def as_solution(circuit: Circuit, corners: np.ndarray, is_mirrored: np.ndarray) -> Solution:
    whole = corners.astype(np.int64)
    places = (whole if (whole == corners).all() else corners.round(9)).tolist()
    for cell in np.flatnonzero(is_mirrored):
        places[cell].append(MIRRORED)
    return dict(zip(circuit.names, places, strict=False))
