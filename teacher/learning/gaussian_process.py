"""One Gaussian process over all runs of all subdomains.

A score is the sum of: a smooth function of the heuristic; another that is the subdomain's own; the
heuristic's quirk, which its neighbours do not share; the luck of the block's cases; and noise.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize

from teacher.learning.evidence import Evidence

KNOBS = dict(length=0.35, lengthsd=1.0, block=1.0, hetero=0.0, iters=15, nu=3)
# The variances of the shared part, a subdomain's own part, a quirk and the noise of one run.
_VARIANCES = np.array([1.5, 0.1, 0.02, 0.4])


def usual_settings(genes: int) -> np.ndarray:
    """The logs of the four variances and of each gene's length scale, before any run is seen."""
    return np.log([*_VARIANCES, *[KNOBS["length"] * np.sqrt(genes)] * genes])


def fit_settings(
    features: Sequence[np.ndarray], evidence: Evidence, start: np.ndarray
) -> np.ndarray:
    """The most probable settings. `features` has a matrix for each gene, a row for each entry."""
    usual = usual_settings(len(features))
    widths = np.array([1.5] * 4 + [KNOBS["lengthsd"]] * len(features))
    gene_of = np.repeat(np.arange(len(features)), [gene.shape[1] for gene in features])
    same_subdomain, luck = _same(evidence.subdomain), KNOBS["block"] * _same(evidence.block)

    def surprise(settings: np.ndarray) -> tuple[float, np.ndarray]:
        shared, own, quirk, noise = np.exp(settings[:4])
        points = _scaled(features, settings)
        distance = _distances(points, points)
        decay, is_twin = np.exp(-distance), distance < _TWIN
        smooth = _matern(distance, decay)
        covariance = (shared + own * same_subdomain) * smooth + quirk * is_twin + luck
        covariance.flat[:: len(points) + 1] += noise / evidence.runs
        root = cholesky(covariance, lower=True, check_finite=False)
        pull = cho_solve((root, True), evidence.score, check_finite=False)
        precision = dpotri(root, lower=True)[0]
        # The gradient in any setting is half the sum of `slope` times the covariance's own.
        slope = precision + np.tril(precision, -1).T - np.outer(pull, pull)
        by_distance = (
            slope
            * (shared + own * same_subdomain)
            * (decay if KNOBS["nu"] == 3 else decay * (1 + distance) / 3)
        )
        by_column = by_distance.sum(axis=1) @ points**2 - (points * (by_distance @ points)).sum(
            axis=0
        )
        by_variance = [
            shared * np.vdot(slope, smooth),
            own * np.vdot(slope, smooth * same_subdomain),
            quirk * slope[is_twin].sum(),
            noise * (slope.diagonal() / evidence.runs).sum(),
        ]
        gradient = np.concatenate([np.array(by_variance) / 2, np.bincount(gene_of, by_column)])
        oddness = (settings - usual) / widths
        value = evidence.score @ pull / 2 + np.log(root.diagonal()).sum() + oddness @ oddness / 2
        return value, gradient + oddness / widths

    bounds = np.column_stack([usual - 4, usual + 4])
    options = {"maxfun": KNOBS["iters"], "ftol": 1e-3}
    return minimize(surprise, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


class GaussianProcess:
    def __init__(
        self, features: Sequence[np.ndarray], evidence: Evidence, settings: np.ndarray
    ) -> None:
        self._settings, self._subdomain = settings, evidence.subdomain
        self._shared, self._own, self._quirk, noise = np.exp(settings[:4])
        self._points = _scaled(features, settings)
        covariance = self._covariance(self._points, self._points, _same(evidence.subdomain))
        covariance += KNOBS["block"] * _same(evidence.block)
        outlier = 1 + KNOBS["hetero"] * np.maximum(evidence.score - 1.5, 0) ** 2
        covariance.flat[:: len(covariance) + 1] += noise / evidence.runs * outlier
        self._root = cholesky(covariance, lower=True, check_finite=False, overwrite_a=True)
        self._pull = cho_solve((self._root, True), evidence.score, check_finite=False)

    def means(self, features: Sequence[np.ndarray], mixes: np.ndarray) -> np.ndarray:
        """Expected scores: a column for each row of `mixes`, which weights the subdomains."""
        distance = _distances(_scaled(features, self._settings), self._points)
        pulls = (self._shared + self._own * mixes[:, self._subdomain]) * self._pull
        quirks = self._quirk * ((distance < _TWIN) @ self._pull)
        return _matern(distance, np.exp(-distance)) @ pulls.T + quirks[:, None]

    def belief(
        self, features: Sequence[np.ndarray], mix: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the heuristics' scores over one mix of subdomains."""
        points = _scaled(features, self._settings)
        link = self._covariance(points, self._points, mix[self._subdomain])
        explained = solve_triangular(self._root, link.T, lower=True, check_finite=False)
        return link @ self._pull, self._covariance(
            points, points, mix @ mix
        ) - explained.T @ explained

    def _covariance(self, left: np.ndarray, right: np.ndarray, overlap: np.ndarray) -> np.ndarray:
        distance = _distances(left, right)
        smooth = _matern(distance, np.exp(-distance))
        return (self._shared + self._own * overlap) * smooth + self._quirk * (distance < _TWIN)


_TWIN = 1e-5


def _matern(distance, decay):
    return (1 + distance) * decay if KNOBS["nu"] == 3 else (1 + distance + distance**2 / 3) * decay


def _scaled(features: Sequence[np.ndarray], settings: np.ndarray) -> np.ndarray:
    lengths = np.exp(settings[4:]) / np.sqrt(KNOBS["nu"])
    return np.hstack([gene / length for gene, length in zip(features, lengths, strict=True)])


def _distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    squares = left @ (-2 * right.T)
    squares += (left**2).sum(axis=1)[:, None]
    squares += (right**2).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _same(labels: np.ndarray) -> np.ndarray:
    return labels[:, None] == labels
