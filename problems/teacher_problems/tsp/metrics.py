"""TSPLIB's distances between points. Each kind rounds in its own way, and the optima rest on it."""

from collections.abc import Callable

import numpy as np

EARTH_RADIUS = 6378.388
TSPLIB_PI = 3.141592


def _squares(points: np.ndarray) -> np.ndarray:
    return np.square(points[:, None] - points).sum(axis=2)


def _geographical(points: np.ndarray) -> np.ndarray:
    degrees = np.trunc(points)  # the digits after the point are minutes
    latitude, longitude = (TSPLIB_PI * (degrees + 5 * (points - degrees) / 3) / 180).T
    across = np.cos(np.subtract.outer(longitude, longitude))
    apart = np.cos(np.subtract.outer(latitude, latitude))
    together = np.cos(np.add.outer(latitude, latitude))
    cosine = ((1 + across) * apart - (1 - across) * together) / 2
    return np.floor(EARTH_RADIUS * np.arccos(cosine.clip(-1, 1)) + 1)


METRICS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "EUC_2D": lambda points: np.floor(np.sqrt(_squares(points)) + 0.5),
    "CEIL_2D": lambda points: np.ceil(np.sqrt(_squares(points))),
    "ATT": lambda points: np.ceil(np.sqrt(_squares(points) / 10)),
    "GEO": _geographical,
}
