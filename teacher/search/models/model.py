"""What the guided method asks of a model."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol

import numpy as np

from teacher.search.models.scores import Heat, Scores

_STEP = 0.05  # of a difference quotient: long enough to see the trend and not the roughness


class Observations(NamedTuple):
    """The latest runs. A point is a heuristic as numbers, most of them from 0 to 1."""

    heats: list[Heat]  # raw, for a model that scores them in its own way
    scores: Scores  # the same on one scale, on which 1 is the usual gap between two rivals
    points: np.ndarray  # a row for each entry of the scores
    genes: np.ndarray  # for each column, the gene that it is about
    pending: np.ndarray  # a point for each run that is decided and not yet seen
    baseline: np.ndarray  # its point
    columns: np.ndarray  # for each subdomain, the columns that bear on its scores


class Posterior(ABC):
    """A fitted model. A mix is an array that weights the subdomains, and sums to 1."""

    state: Any = None  # JSON that the next fit is given, also after a study has been resumed

    @abstractmethod
    def mean(self, points: np.ndarray, mix: np.ndarray) -> np.ndarray:
        """Each point's expected score, on the scale of the observations' scores."""

    @abstractmethod
    def sample(
        self, points: np.ndarray, mix: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Ways that the points' scores could truly be: a row for each of `count` draws."""

    def slope(self, point: np.ndarray, mix: np.ndarray) -> np.ndarray:
        """The gradient of the mean at one point."""
        steps = _STEP * np.eye(len(point))
        ends = self.mean(np.vstack([point + steps, point - steps]), mix)
        return np.subtract(*ends.reshape(2, -1)) / (2 * _STEP)

    def scaled(self, points: np.ndarray) -> np.ndarray:
        """Coordinates in which a distance of 1 is a real difference."""
        return points * 2


class Model(Protocol):
    """Predicts candidates' scores from runs."""

    def fit(self, observations: Observations, state: Any) -> Posterior:
        """`state` is that of the last posterior, or None at first."""
