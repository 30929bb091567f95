"""One Gaussian process over the runs of all subdomains.

A score is the sum of: a smooth function of the heuristic (Matern 3/2, with a length for each gene);
another that is the subdomain's own; a nugget, which a heuristic's neighbours do not share; the
block effect of the heat's cases; luck, which near neighbours on one case share; and noise.

Without luck, a whole heat that agrees on one instance's taste would count as so many witnesses.
Single precision is ample, and twice as fast.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.blas import strsm
from scipy.linalg.lapack import spotrf, spotri, spotrs
from scipy.optimize import minimize
from scipy.special import erfcx

from teacher.search.models.model import Observations, Posterior
from teacher.search.models.scores import Scores

# The prior: the variances of the shared part, a subdomain's own part, the nugget, and one run's
# noise and luck; and the standard deviations of their logs and of each length's.
_VARIANCES = (1.5, 0.06, 0.02, 0.2, 0.25)
_PARTS = len(_VARIANCES)
_VARIANCE_SPREAD, _COMMON_SPREAD, _LONGER, _SHORTER = 1.5, 0.7, 1.0, 0.6
_LENGTH = 0.25  # times the root of the number of genes
_LUCK_DECAY = 2.5  # luck fades with distance so many times faster than the score changes
_TWIN = 1e-4  # nearer than this, two heuristics are one
_FIT_STEPS = 8  # a fit starts from the last one, so it has little way to go
_FIT_EVERY = 4  # the hyperparameters soon settle


@dataclass(frozen=True)
class GaussianProcess:
    """The default model.

    Parameters
    ----------
    prior_mean
        The score that is expected far from all runs. Above 0, it draws the optimum to the evidence.
    block_effect
        The variance of what the entries of one heat have in common.
    fit_window
        The latest entries to which the hyperparameters are fitted.
    shortest
        The least that a gene's length may become, as a multiple of the usual one.
    """

    prior_mean: float = 2
    block_effect: float = 1.0
    fit_window: int = 300
    shortest: float = float(np.exp(-4))

    def fit(self, observations: Observations, state: Any) -> "FittedProcess":
        """The posterior. `state` has the last fit's hyperparameters, from which this one starts."""
        scores, (points, genes) = observations.scores, _own_columns(observations)
        fits, logs = state or (0, prior_logs(genes[-1] + 1))
        if fits < _FIT_EVERY or not fits % _FIT_EVERY:
            data = points[: self.fit_window], genes, scores.latest(self.fit_window)
            usual, options = prior_logs(genes[-1] + 1), {"maxfun": _FIT_STEPS, "ftol": 1e-3}
            lowest = np.append(usual[:_PARTS] - 4, usual[_PARTS:] + np.log(self.shortest))
            logs = minimize(
                self.negative_log_posterior, logs, data, "L-BFGS-B", jac=True,
                bounds=np.column_stack([lowest, usual + 4]), options=options,
            ).x  # fmt: skip
        fitted = FittedProcess(self, observations, np.array(logs))
        fitted.state = [fits + 1, np.array(logs).tolist()]
        return fitted

    def negative_log_posterior(
        self, logs: np.ndarray, points: np.ndarray, genes: np.ndarray, scores: Scores
    ) -> tuple[float, np.ndarray]:
        """With its gradient. Both are a tenth of the truth, so that a first step is modest."""
        shared, own, nugget, noise, luck = np.exp(logs[:_PARTS]).tolist()
        points = _scaled(points, genes, logs)
        distance, same_subdomain = _distances(points, points), _same(scores.subdomain)
        decay, twins = np.exp(-distance), (distance < _TWIN).astype(np.float32)
        smooth, height = (1 + distance) * decay, shared + own * same_subdomain
        covariance = height * smooth + nugget * twins + self.block_effect * _same(scores.heat)
        lucky, luck_decay = _shared_luck(distance, scores)
        root = _cholesky(covariance + luck * lucky, noise / scores.runs)
        residuals = (scores.score - self.prior_mean).astype(np.float32)
        weights, precision = spotrs(root, residuals, lower=True)[0], spotri(root, lower=True)[0]
        # The gradient in a log is half the sum of `slope` times the covariance's own gradient.
        slope = precision + precision.T - np.outer(weights, weights)
        slope.flat[:: len(slope) + 1] -= precision.diagonal()
        by_variance = [
            shared * np.vdot(slope, smooth),
            own * np.vdot(slope, smooth * same_subdomain),
            nugget * np.vdot(slope, twins),
            noise * (slope.diagonal() / scores.runs).sum(),
            luck * np.vdot(slope, lucky),
        ]
        by_pair = slope * (height * decay + luck * _LUCK_DECAY**2 * luck_decay)
        points = (points - points.mean(axis=0)).astype(np.float32)
        by_column = by_pair.sum(axis=1) @ points**2 - (points * (by_pair @ points)).sum(axis=0)
        gradient = np.concatenate([np.array(by_variance) / 2, np.bincount(genes, by_column)])
        prior, prior_gradient = _negative_log_prior(logs)
        value = residuals @ weights / 2 + np.log(root.diagonal()).sum(dtype=float)
        return (value + prior) / 10, (gradient + prior_gradient) / 10


class _Aspect(NamedTuple):
    """Points as those subdomains of a mix see them that go by the same columns."""

    columns: np.ndarray
    points: np.ndarray  # scaled
    share: float  # of the whole mix
    mix: np.ndarray  # among themselves


class FittedProcess(Posterior):
    def __init__(
        self, model: GaussianProcess, observations: Observations, logs: np.ndarray
    ) -> None:
        scores = observations.scores
        self._prior_mean = model.prior_mean
        self._shared, self._own, self._nugget, noise, luck = np.exp(logs[:_PARTS]).tolist()
        self.noise = noise + luck  # the variance of one run
        self._points, self._subdomain = _scaled(*_own_columns(observations), logs), scores.subdomain
        self._columns = observations.columns
        self._lengths = np.exp(logs[_PARTS:])[observations.genes]
        self._pending = observations.pending
        distance = _distances(self._points, self._points)
        covariance = self._covariance(distance, _same(scores.subdomain))
        covariance += model.block_effect * _same(scores.heat)
        covariance += luck * _shared_luck(distance, scores)[0]
        self._root = _cholesky(covariance, noise / scores.runs)
        residuals = (scores.score - model.prior_mean).astype(np.float32)
        if len(censored := np.flatnonzero(scores.is_censored)):
            residuals = _imputed(self._root, residuals, censored)
        self._weights = spotrs(self._root, residuals, lower=True)[0]

    def mean(self, points: np.ndarray, mix: np.ndarray) -> np.ndarray:
        link = self._link(self._aspects(points, mix))
        return (link @ self._weights).astype(float) + self._prior_mean

    def slope(self, point: np.ndarray, mix: np.ndarray) -> np.ndarray:
        slope = np.zeros(len(point))
        for columns, own, share, overlap in self._aspects(point[None], mix):
            height = share * (self._shared + self._own * overlap[self._subdomain])
            pull = self._weights * height * np.exp(-_distances(own, self._points)[0])
            slope[columns] += pull @ self._points - pull.sum() * own[0]
        return slope / self._lengths

    def sample(
        self, points: np.ndarray, mix: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        mean, root = self.belief(points, mix)
        return mean + rng.standard_normal((count, len(mean)), np.float32) @ root.T

    def belief(self, points: np.ndarray, mix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean, and a root of the covariance that will be left once the pending runs are in."""
        pending, runs = np.unique(self._pending, axis=0, return_counts=True)
        points = np.vstack([pending, points])
        link = self._link(aspects := self._aspects(points, mix))
        explained = strsm(1.0, self._root, link.T, lower=True)
        covariance = -explained.T @ explained
        for a, b in product(aspects, repeat=2):
            overlap = float(a.mix @ b.mix)
            covariance += (
                a.share * b.share * self._covariance(_distances(a.points, b.points), overlap)
            )
        noise = np.concatenate([self.noise / runs, np.full(len(points) - len(runs), 1e-4)])
        # The last rows of a Cholesky root are that of the covariance given the first.
        root = _cholesky(covariance, noise)[len(runs) :, len(runs) :]
        return link[len(runs) :] @ self._weights + self._prior_mean, root

    def scaled(self, points: np.ndarray) -> np.ndarray:
        uses = np.bincount(self._columns.ravel(), minlength=len(self._lengths))
        return points * np.sqrt(uses / len(self._columns)) / self._lengths

    def _aspects(self, points: np.ndarray, mix: np.ndarray) -> list[_Aspect]:
        aspects, last = [], self._columns[:, -1]
        for kind in np.unique(last[mix > 0]):
            columns, own = self._columns[last == kind][0], (mix * (last == kind)).astype(np.float32)
            share = float(own.sum())
            aspects.append(
                _Aspect(columns, points[:, columns] / self._lengths[columns], share, own / share)
            )
        return aspects

    def _link(self, aspects: list[_Aspect]) -> Any:
        return sum(
            share * self._covariance(_distances(points, self._points), mix[self._subdomain])
            for _, points, share, mix in aspects
        )

    def _covariance(self, distance: np.ndarray, overlap: Any) -> np.ndarray:
        covariance = np.exp(-distance)  # in place from here on, since these matrices are large
        covariance *= 1 + distance
        covariance *= self._shared + self._own * overlap
        covariance[distance < _TWIN] += self._nugget
        return covariance


def prior_logs(genes: int) -> np.ndarray:
    """The logs of the variances, then of each gene's length."""
    return np.log([*_VARIANCES, *[_LENGTH * np.sqrt(genes)] * genes])


def _negative_log_prior(logs: np.ndarray) -> tuple[float, np.ndarray]:
    """The lengths move together freely. Noise easily passes for one gene's being the shorter."""
    shift = logs - prior_logs(len(logs) - _PARTS)
    common = shift[_PARTS:].mean()
    own = shift[_PARTS:] - common
    by_own = own / np.where(own > 0, _LONGER, _SHORTER) ** 2
    by_variance, by_common = shift[:_PARTS] / _VARIANCE_SPREAD**2, common / _COMMON_SPREAD**2
    value = (shift[:_PARTS] @ by_variance + own @ by_own + common * by_common) / 2
    return value, np.concatenate([by_variance, by_own - by_own.mean() + by_common / len(own)])


def _shared_luck(distance: np.ndarray, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
    """Its covariance, in units of one run's, and the factor that its slope in the lengths needs."""
    decay = _same(scores.heat) / scores.runs.astype(np.float32) * np.exp(-_LUCK_DECAY * distance)
    return (1 + _LUCK_DECAY * distance) * decay, decay


def _imputed(root: np.ndarray, bounds: np.ndarray, censored: np.ndarray) -> np.ndarray:
    """Each censored value as its expectation, given all the others and that it passed its bound."""
    indicators = (np.arange(len(bounds))[:, None] == censored).astype(np.float32)
    precision, values = spotrs(root, indicators, lower=True)[0].T, bounds.copy()
    for _ in range(3):
        for row, entry in zip(precision, censored, strict=True):
            mean, deviation = values[entry] - row @ values / row[entry], row[entry] ** -0.5
            z = (bounds[entry] - mean) / deviation
            values[entry] = mean + deviation * np.sqrt(2 / np.pi) / erfcx(max(z, -9) / np.sqrt(2))
    return values


def _own_columns(observations: Observations) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's point in the columns of its subdomain, and their genes."""
    points, columns, homes = (
        observations.points,
        observations.columns,
        observations.scores.subdomain,
    )
    own = np.empty((len(points), columns.shape[1]), points.dtype)
    for home in np.unique(homes):
        own[homes == home] = points[homes == home][:, columns[home]]
    return own, observations.genes[columns[0]]


def _scaled(points: np.ndarray, genes: np.ndarray, logs: np.ndarray) -> np.ndarray:
    return points / np.exp(logs[_PARTS:])[genes]


def _distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    # One product gives |l|^2 - 2 l.r + |r|^2. Its terms cancel, so it alone needs double precision.
    squares = left @ right.T  # half the work if they are one array
    squares *= -2
    squares += np.einsum("ij,ij->i", left, left)[:, None]
    squares += np.einsum("ij,ij->i", right, right)
    squares = squares.astype(np.float32)
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _cholesky(covariance: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    """The lower root, with as much added to the diagonal as rounding makes necessary."""
    diagonal = np.einsum("ii->i", covariance)
    diagonal += noise
    for jitter in np.abs(diagonal).max() * 2e-5 * 10.0 ** np.arange(12):
        diagonal += jitter
        root, failed = spotrf(covariance.T, lower=True)
        if not failed:
            return root
    raise FloatingPointError("the model's covariance is not finite")


def _same(labels: np.ndarray) -> np.ndarray:
    return (labels[:, None] == labels).astype(np.float32)
