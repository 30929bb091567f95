"""TimberWolf's schedule: what each sweep aims at. A sweep tries one move for each cell."""

import numpy as np

from teacher import Heuristic
from teacher_problems.placement.floor import Floor

SWEEP = np.dtype(
    [
        ("acceptance", float),  # the share of moves to accept, which the temperature follows
        ("reach", float),  # the range limiter: a move's mean distance along a row, in sites
        ("rise", float),  # and across the rows, in levels
        ("bin_weight", float),  # of the penalty on a bin's overfill
        ("row_weight", float),  # of the penalty on a row's, as a share of that
        ("first_draw", np.int64),  # where to start in the table of random numbers
    ]
)
SPARE_DRAWS = 8192
LEAST_LEGAL_ITERATIONS = 5
WIDEST_WINDOW = 0.2  # of the chip
BIN_WEIGHTS = 0.4, 3.0  # at the start and at the end of spreading
ROW_WEIGHT = 0.05
SQUEEZE_SWEEPS = 40


def sweeps_per_iteration(cells: int, fast: float) -> float:
    """TimberWolf's effort, except that it stops growing below 125 cells, and is not rounded."""
    return (min(12_500 / cells, 100) if cells <= 500 else 25 * (cells / 500) ** (1 / 3)) / fast


def schedule(
    heuristic: Heuristic, floor: Floor, widths: np.ndarray, fast: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sweeps that spread the cells, that squeeze them into the rows, and that refine."""
    start, end, stop = (heuristic[name] for name in ("plateau_start", "plateau_end", "stop"))
    turn_off = min(heuristic["cooling_end"], stop - LEAST_LEGAL_ITERATIONS)
    critical, last = heuristic["critical_acceptance"], heuristic["turn_off_acceptance"]
    iterations = np.arange(0, stop, 1 / sweeps_per_iteration(len(widths), fast))

    def geometric(points: list[float], values: list[float]) -> np.ndarray:
        return np.exp(np.interp(iterations, points, np.log(values)))

    def window(chip: float, narrowest: float) -> np.ndarray:
        sizes = [max(WIDEST_WINDOW * chip, narrowest), narrowest]
        return heuristic["range_limiter"] * geometric([start, end], sizes)

    sweeps = np.zeros(len(iterations), SWEEP)
    sweeps["acceptance"] = geometric([0, start, end, turn_off], [1, critical, critical, last])
    sweeps["acceptance"] *= np.interp(iterations, [turn_off, stop], [1, 0])
    sweeps["reach"] = window(floor.width, (widths.mean() + 3 * widths.std()) / 2)
    sweeps["rise"] = window(len(floor.first_rows) - 1, 0.75)
    sweeps["bin_weight"] = geometric([0, turn_off], list(BIN_WEIGHTS))
    sweeps["row_weight"] = ROW_WEIGHT
    spreading, refining = sweeps[iterations < turn_off], sweeps[iterations >= turn_off]
    squeezing = np.repeat(spreading[-1:], SQUEEZE_SWEEPS)
    squeezing["row_weight"] *= np.geomspace(1, 100, SQUEEZE_SWEEPS)
    for stage in (spreading, squeezing, refining):
        stage["first_draw"] = rng.integers(SPARE_DRAWS, size=len(stage))
    return spreading, squeezing, refining


def random_draws(cells: int, rng: np.random.Generator) -> np.ndarray:
    """For each trial: a step along a row, one across the rows, and the rise in cost to allow."""
    count = cells + SPARE_DRAWS
    return np.column_stack([rng.laplace(size=(count, 2)), rng.exponential(size=count)])
