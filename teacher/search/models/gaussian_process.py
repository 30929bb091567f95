"""One Gaussian process over all runs of all subdomains.

A score is the sum of: a smooth function of the heuristic (Matern 3/2, with a length for each gene);
another that is the subdomain's own; the heuristic's quirk, which its neighbours do not share; the
luck of the block's cases; and noise. Single precision is ample for that, and twice as fast.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.blas import strsm
from scipy.linalg.lapack import spotrf, spotri, spotrs
from scipy.optimize import minimize

from teacher.search.models.scores import Evidence

Features = Sequence[np.ndarray]  # a matrix for each gene, with a row for each heuristic

# What is expected before any run: the variances of the shared part, a subdomain's own part, a quirk
# and one run's noise, and how far the log of each variance and of each length may stray.
_VARIANCES = (1.5, 0.06, 0.02, 0.4)
_VARIANCE_DOUBT, _LENGTH_DOUBT = 1.5, 0.8
_LUCK = 1.0
_TWIN = 1e-5  # nearer than this, two heuristics are one
_FIT_STEPS = 8  # a fit starts from the last one, so it has little way to go


def usual_settings(genes: int) -> np.ndarray:
    """The logs of the four variances, then of each gene's length."""
    return np.log([*_VARIANCES, *[0.15 * np.sqrt(genes)] * genes])


def fit_settings(
    features: Features, evidence: Evidence, start: np.ndarray, luck: float = _LUCK
) -> np.ndarray:
    """The most probable settings, given features for each entry of the evidence."""
    usual = usual_settings(len(features))
    doubt = np.array([_VARIANCE_DOUBT] * 4 + [_LENGTH_DOUBT] * len(features))
    gene_of = np.repeat(np.arange(len(features)), [gene.shape[1] for gene in features])
    same_subdomain, by_block = _same(evidence.subdomain), luck * _same(evidence.block)
    score = evidence.score.astype(np.float32)

    def surprise(settings: np.ndarray) -> tuple[float, np.ndarray]:
        shared, own, quirk, noise = np.exp(settings[:4]).tolist()
        points = scaled(features, settings)
        distance = distances(points, points)
        decay, twins = np.exp(-distance), (distance < _TWIN).astype(np.float32)
        smooth, height = (1 + distance) * decay, shared + own * same_subdomain
        root = _cholesky(height * smooth + quirk * twins + by_block, noise / evidence.runs)
        pull, precision = spotrs(root, score, lower=True)[0], spotri(root, lower=True)[0]
        # The gradient in a setting is half the sum of `slope` times the covariance's own gradient.
        slope = precision + precision.T - np.outer(pull, pull)
        slope.flat[:: len(slope) + 1] -= precision.diagonal()
        by_variance = [
            shared * np.vdot(slope, smooth),
            own * np.vdot(slope, smooth * same_subdomain),
            quirk * np.vdot(slope, twins),
            noise * (slope.diagonal() / evidence.runs).sum(),
        ]
        by_pair, points = slope * height * decay, (points - points.mean(axis=0)).astype(np.float32)
        by_column = by_pair.sum(axis=1) @ points**2 - (points * (by_pair @ points)).sum(axis=0)
        gradient = np.concatenate([np.array(by_variance) / 2, np.bincount(gene_of, by_column)])
        oddness = (settings - usual) / doubt
        value = (score @ pull + oddness @ oddness) / 2 + np.log(root.diagonal()).sum(dtype=float)
        return value / 10, (gradient + oddness / doubt) / 10  # so that the first step is modest

    bounds, options = np.column_stack([usual - 4, usual + 4]), {"maxfun": _FIT_STEPS, "ftol": 1e-3}
    return minimize(surprise, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


class GaussianProcess:
    """A mix is an array that weights the subdomains, and sums to 1."""

    def __init__(
        self, features: Features, evidence: Evidence, settings: np.ndarray, luck: float = _LUCK
    ) -> None:
        self._settings, self._subdomain = settings, evidence.subdomain
        self._shared, self._own, self._quirk, noise = np.exp(settings[:4]).tolist()
        self._points = scaled(features, settings)
        covariance = self._covariance(self._points, self._points, _same(evidence.subdomain))
        covariance += luck * _same(evidence.block)
        self._root = _cholesky(covariance, noise / evidence.runs)
        self._pull = spotrs(self._root, evidence.score.astype(np.float32), lower=True)[0]

    def means(self, features: Features, mixes: np.ndarray) -> np.ndarray:
        """Expected scores, with a row for each heuristic and a column for each mix."""
        distance = distances(scaled(features, self._settings), self._points)
        pulls = (self._shared + self._own * mixes[:, self._subdomain]) * self._pull
        quirks = self._quirk * ((distance < _TWIN) @ self._pull)
        return _matern(distance) @ pulls.T.astype(np.float32) + quirks[:, None].astype(float)

    def belief(self, features: Features, mix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the heuristics' scores, and a square root of their covariance."""
        points, mix = scaled(features, self._settings), mix.astype(np.float32)
        link = self._covariance(points, self._points, mix[self._subdomain])
        explained = strsm(1.0, self._root, link.T, lower=True)
        covariance = self._covariance(points, points, mix @ mix) - explained.T @ explained
        return link @ self._pull, _cholesky(covariance, 1e-4)

    def _covariance(self, left: np.ndarray, right: np.ndarray, overlap: np.ndarray) -> np.ndarray:
        distance = distances(left, right)
        covariance = _matern(distance) * (self._shared + self._own * overlap)
        covariance[distance < _TWIN] += self._quirk
        return covariance


def scaled(features: Features, settings: np.ndarray) -> np.ndarray:
    """Points whose distances are in the model's lengths."""
    lengths = np.exp(settings[4:])
    return np.hstack([gene / length for gene, length in zip(features, lengths, strict=True)])


def distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    # One product gives |l|^2 - 2 l.r + |r|^2. Its terms cancel, so it alone needs double precision.
    left = np.column_stack([left, (left**2).sum(axis=1), np.ones(len(left))])
    right = np.column_stack([-2 * right, np.ones(len(right)), (right**2).sum(axis=1)])
    squares = (left @ right.T).astype(np.float32)
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _matern(distance: np.ndarray) -> np.ndarray:
    return (1 + distance) * np.exp(-distance)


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
