"""The wire cost, for kernels.

Each pin watches four others of its net, and takes their bounding box for that of the rest of the
net. In a net of up to five pins that is exact. In a larger one they are the outermost four, chosen
again for each sweep. So a move costs the same time on any net, and no box has to be kept up.
"""

from typing import NamedTuple

import numpy as np

from teacher_problems.kernels import subroutine
from teacher_problems.placement.circuit import Circuit
from teacher_problems.placement.floor import Floor

WATCHED = 4


class Wires(NamedTuple):
    first_pins: np.ndarray  # of each node; here pins are in order of node
    nets: np.ndarray
    offsets: np.ndarray  # from the centre of the node's stretch of row
    points: np.ndarray
    weights: np.ndarray  # of the width and the height of the pin's net
    watched: np.ndarray
    large_pins: np.ndarray  # the pins of the larger nets, net after net
    large_starts: np.ndarray
    is_lopsided: np.ndarray  # for each node, whether a mirror would move a pin


def lay_wires(circuit: Circuit, floor: Floor) -> Wires:
    """Several pins of one node on one net become one, at their mean."""
    node_count = len(circuit.names)
    keys, merged = np.unique(circuit.pin_nets * node_count + circuit.pin_nodes, return_inverse=True)
    offsets = np.zeros((len(keys), 2))
    np.add.at(offsets, merged, circuit.pin_offsets / np.bincount(merged)[merged, None])
    nets, nodes = np.divmod(keys, node_count)
    is_joined = np.bincount(nets)[nets] > 1
    nets, nodes, offsets = nets[is_joined], nodes[is_joined], offsets[is_joined]

    half_row = circuit.rows.height[0] / 2
    origin = circuit.rows.left.min(), circuit.rows.bottom[0] + half_row
    points = (circuit.corners + circuit.sizes / 2 - origin)[nodes] + offsets
    offsets[:, 1] += circuit.sizes[nodes, 1] / 2 - half_row
    by_node = np.argsort(nodes, kind="stable")
    pins = np.argsort(by_node)
    first, degree = np.searchsorted(nets, nets)[:, None], np.bincount(nets)[nets, None]
    following = np.arange(len(nets))[:, None] + 1 + np.arange(WATCHED) % (degree - 1)
    is_large = degree[:, 0] > WATCHED + 1
    return Wires(
        first_pins=np.searchsorted(nodes[by_node], np.arange(node_count + 1)).astype(np.uint32),
        nets=nets[by_node],
        offsets=(offsets[by_node] / floor.unit).astype(np.float32),
        points=(points[by_node] / floor.unit).astype(np.float32),
        weights=np.ones((len(nets), 2), np.float32),
        watched=pins[first + (following - first) % degree][by_node].astype(np.uint32),
        large_pins=pins[is_large].astype(np.uint32),
        large_starts=np.flatnonzero(np.diff(nets[is_large], prepend=-1, append=-2)),
        is_lopsided=np.bincount(nodes, offsets[:, 0] != 0, node_count) > 0,
    )


@subroutine
def growth(wires: Wires, cell: int, x: float, y: float) -> float:
    """How much the wire cost would rise with the cell at this point."""
    total = np.float32(0)
    for pin in range(wires.first_pins[cell], wires.first_pins[cell + 1]):
        total += _stretch(wires, pin, 0, np.float32(x)) + _stretch(wires, pin, 1, np.float32(y))
    return float(total)


@subroutine
def _stretch(wires: Wires, pin: int, axis: int, place: float) -> float:
    points, watched = wires.points, wires.watched
    first, second = points[watched[pin, 0], axis], points[watched[pin, 1], axis]
    third, fourth = points[watched[pin, 2], axis], points[watched[pin, 3], axis]
    low = min(min(first, second), min(third, fourth))
    high = max(max(first, second), max(third, fourth))
    old, new = points[pin, axis], place + wires.offsets[pin, axis]
    change = (max(high, new) - max(high, old)) + (min(low, old) - min(low, new))
    return change * wires.weights[pin, axis]


@subroutine
def put_pins(wires: Wires, cell: int, x: float, y: float) -> None:
    for pin in range(wires.first_pins[cell], wires.first_pins[cell + 1]):
        wires.points[pin, 0] = np.float32(x) + wires.offsets[pin, 0]
        wires.points[pin, 1] = np.float32(y) + wires.offsets[pin, 1]


@subroutine
def mirror_offsets(wires: Wires, cell: int) -> None:
    for pin in range(wires.first_pins[cell], wires.first_pins[cell + 1]):
        wires.offsets[pin, 0] = -wires.offsets[pin, 0]


@subroutine
def centre_of_neighbours(wires: Wires, cell: int) -> tuple[float, float]:
    """The mean of the pins that the cell's own are watching. It must have some."""
    x = y = np.float32(0)
    first, last = wires.first_pins[cell], wires.first_pins[cell + 1]
    for pin in range(first, last):
        for slot in range(WATCHED):
            x += wires.points[wires.watched[pin, slot], 0]
            y += wires.points[wires.watched[pin, slot], 1]
    share = 1 / (WATCHED * (last - first))
    return x * share, y * share


@subroutine
def watch_outermost(wires: Wires) -> None:
    for net in range(len(wires.large_starts) - 1):
        pins = wires.large_pins[wires.large_starts[net] : wires.large_starts[net + 1]]
        for side in range(WATCHED):
            # A key holds a pin's number below its place, so min and max do all without a branch.
            least = second = np.iinfo(np.int64).max
            scale = np.float32(16 if side & 1 else -16)
            for pin in pins:
                key = int(scale * wires.points[pin, side >> 1]) << 24 | pin
                least, second = min(least, key), min(second, max(least, key))
            for pin in pins:
                wires.watched[pin, side] = least & 0xFFFFFF
            wires.watched[least & 0xFFFFFF, side] = second & 0xFFFFFF
