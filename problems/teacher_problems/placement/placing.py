"""One run of the placer: spread the cells, squeeze them into the rows, pack, and refine."""

from typing import NamedTuple

import numpy as np

from teacher import Heuristic
from teacher_problems.placement.annealing import REFINE, SPREAD, SQUEEZE, anneal
from teacher_problems.placement.circuit import Circuit, Paths
from teacher_problems.placement.floor import corners, lay_floor, scatter
from teacher_problems.placement.legalizing import fit_rows, pack_rows
from teacher_problems.placement.measures import net_spans, path_lengths
from teacher_problems.placement.schedule import random_draws, schedule
from teacher_problems.placement.wires import lay_wires

TIMING_UPDATES = 20  # in each stage
MOST_URGENCY = 3.0  # TimberWolf, too, makes timing about three times as strong as wire


class Placed(NamedTuple):
    corners: np.ndarray
    is_mirrored: np.ndarray
    moves: int


def place(circuit: Circuit, heuristic: Heuristic, seed: int) -> Placed | None:
    """A legal placement, or None if no way was found to share the cells among the rows."""
    rng = np.random.default_rng(seed)
    floor, widths = lay_floor(circuit)
    layout, wires = scatter(floor, widths, rng), lay_wires(circuit, floor)
    stages = schedule(heuristic, floor, widths, circuit.fast, rng)
    draws, ratio = random_draws(circuit.cells, rng), heuristic["orientation_ratio"]
    wires.weights[:] = wire_weights = 1, heuristic["vertical_wire_weight"]
    paths, path_weights = circuit.paths, np.array([1, heuristic["vertical_path_weight"]])
    urgency = np.zeros(len(paths.limits) if paths else 0)

    temperature, moves = 1e30, 0
    for stage, sweeps in zip((SPREAD, SQUEEZE, REFINE), stages, strict=True):
        if stage == REFINE:
            if not fit_rows(floor, layout, rng):
                return None
            pack_rows(floor, layout)
        for part in np.array_split(sweeps, TIMING_UPDATES if paths and stage != SQUEEZE else 1):
            temperature, made = anneal(floor, layout, wires, part, draws, stage, ratio, temperature)
            moves += made
            if paths:
                spans = net_spans(
                    circuit.moved(corners(circuit, floor, layout), layout.is_mirrored)
                )
                by_net = _urge(paths, urgency, spans @ path_weights)
                wires.weights[:] = wire_weights + np.outer(by_net[wires.nets], path_weights)
    return Placed(corners(circuit, floor, layout), layout.is_mirrored, moves)


def _urge(paths: Paths, urgency: np.ndarray, net_lengths: np.ndarray) -> np.ndarray:
    """Raise the urgency of paths over their limits, lower the others', and sum it by net."""
    lateness = path_lengths(paths, net_lengths) / paths.limits - 1
    np.clip(urgency + np.clip(lateness, -0.1, 1), 0, MOST_URGENCY, out=urgency)
    return np.bincount(paths.links[:, 1], urgency[paths.links[:, 0]], len(net_lengths))
