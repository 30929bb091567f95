"""What a placement is judged by. No weight of the annealer's enters here."""

import numpy as np

from teacher_problems.placement.circuit import Circuit, Paths

TRACKS_PER_HEIGHT = 15  # as in MCNC's primary1, with cells 150 high and tracks 10 apart


def pin_points(circuit: Circuit) -> np.ndarray:
    return (circuit.corners + circuit.sizes / 2)[circuit.pin_nodes] + circuit.pin_offsets


def net_spans(circuit: Circuit) -> np.ndarray:
    """The width and height of each net's bounding box."""
    points, first = pin_points(circuit), circuit.first_pins
    return np.maximum.reduceat(points, first) - np.minimum.reduceat(points, first)


def wire_length(circuit: Circuit) -> float:
    """Half the perimeter of each net's bounding box, summed."""
    return float(net_spans(circuit).sum())


def path_lengths(paths: Paths, net_lengths: np.ndarray) -> np.ndarray:
    return np.bincount(paths.links[:, 0], net_lengths[paths.links[:, 1]])


def path_excess(circuit: Circuit, paths: Paths) -> float:
    """By how much the timing paths exceed their limits, summed."""
    lengths = path_lengths(paths, net_spans(circuit).sum(axis=1))
    return float(np.maximum(lengths - paths.limits, 0).sum())


def area(circuit: Circuit) -> float:
    """An estimate of the core's area once a channel between each two rows holds its wires.

    The width is that of the longest row: its cells, and a track for each net that must feed
    through it. The height is that of the rows, and of the tracks that each channel needs.
    """
    bottoms, first = np.unique(circuit.rows.bottom, return_index=True)
    heights, count = circuit.rows.height[first], len(bottoms)
    pitch = heights.min() / TRACKS_PER_HEIGHT
    # Levels count from 1, so that pads below and above the core have levels of their own.
    edges = np.append(bottoms, bottoms[-1] + heights[-1])
    levels = np.searchsorted(edges, circuit.corners[:, 1] + circuit.sizes[:, 1] / 2, side="right")
    cells, pin_levels = slice(circuit.cells), levels[circuit.pin_nodes]
    lengths = np.bincount(levels[cells], circuit.sizes[cells, 0], count + 2)
    lengths += pitch * _feedthroughs(circuit, pin_levels, count + 2)
    return float(lengths.max() * (heights.sum() + pitch * tracks(circuit, pin_levels)))


def _feedthroughs(circuit: Circuit, pin_levels: np.ndarray, count: int) -> np.ndarray:
    """For each level, the nets that cross it and have no pin on it."""
    nets, levels = np.divmod(np.unique(circuit.pin_nets * count + pin_levels), count)
    is_link = nets[1:] == nets[:-1]
    entering = np.bincount(levels[:-1][is_link] + 1, minlength=count)
    return np.cumsum(entering - np.bincount(levels[1:][is_link], minlength=count))


def tracks(circuit: Circuit, pin_levels: np.ndarray) -> float:
    """The sum of the channels' densities: the most wires that pass any one point of each.

    A net joins its pins from left to right, each link in the channel midway between its ends.
    Where a row lies midway, the channels above and below it take half a wire each.
    """
    xs = pin_points(circuit)[:, 0]
    order = np.lexsort((xs, circuit.pin_nets))
    xs, levels, is_link = xs[order], pin_levels[order], np.diff(circuit.pin_nets) == 0
    doubled = (levels[:-1] + levels[1:])[is_link]
    channels = np.tile(np.concatenate([(doubled + 1) // 2, doubled // 2 + 1]), 2)
    ends = np.concatenate([np.tile(xs[1:][is_link], 2), np.tile(xs[:-1][is_link], 2)])
    steps = np.repeat([-0.5, 0.5], 2 * len(doubled))  # a wire that ends makes way for the next
    order = np.lexsort((ends, channels))
    densities = np.zeros(levels.max(initial=0) + 2)
    np.maximum.at(densities, channels[order], np.cumsum(steps[order]))
    return float(densities.sum())
