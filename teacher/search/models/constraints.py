"""What the runs predict of a bound on another measure.

Scores gain a penalty: minus the log of the chance that the bound holds, with enough room for
validation to show it. That needs no exchange rate between measures, and sharpens with the evidence.
"""

from typing import Any

import numpy as np
from scipy.special import log_ndtr

from teacher.search.models.gaussian_process import GaussianProcess
from teacher.search.models.model import Observations
from teacher.search.models.scores import Heat, Scores
from teacher.search.view import View
from teacher.stats.bounds import Bound
from teacher.storage.records import BASELINE, Block

_RECENT = 100  # the entries from which the unit and the doubt are taken
_PRIOR_MEAN = 1.5  # far from all runs, expect to be outside
STIFFNESS = 3  # or a steep objective would buy its way past the bound
_ROOM = 4.0  # standard errors of validation that a pick should stay inside its bound


class Constraint:
    """A process for how far past the bound a heuristic is. Validation has `pairs` to show it."""

    def __init__(
        self, view: View, bound: Bound, observations: Observations, pairs: float, state: Any
    ) -> None:
        scores, unit = _excess_scores(view, bound, observations.heats)
        self.state, self._process = state, None
        if not len(scores.score) or np.ptp(scores.score) < 1e-6:
            return  # a measure that never varies has nothing to say about where to go
        points = view.catalogue.known_points(scores.candidate)
        # A heat's block effect is only the noise of the baseline's run. More would hide an excess.
        noise = float(np.exp(state[1][3:5]).sum()) if state else 0.4
        seen = observations._replace(scores=scores, points=points, pending=points[:0])
        self._process = GaussianProcess(_PRIOR_MEAN, block_effect=noise).fit(seen, state)
        self.state, self._homes = self._process.state, np.eye(len(view.setup.subdomains))
        recent = np.vstack([observations.baseline, points[:_RECENT]])
        _, root = self._process.belief(recent, self._homes[scores.subdomain[0]])
        doubt = np.median(np.linalg.norm(root[1:] - root[0], axis=1))
        # The level of all scores rests on the baseline's runs, one in each heat.
        anchored = np.sum(scores.runs[scores.candidate == BASELINE])
        self._doubt = np.hypot(doubt, np.sqrt(self._process.noise / anchored))
        room = _ROOM * np.sqrt(2 * self._process.noise / pairs)
        self._limit = min(0.0, np.arcsinh(bound.tolerance / unit) - room)
        self._subdomains = np.unique(scores.subdomain)

    def penalties(self, points: np.ndarray, mix: np.ndarray) -> np.ndarray:
        """By the worst of the mix's subdomains."""
        if self._process is None:
            return np.zeros(len(points))
        homes = [s for s in self._subdomains if mix[s]] or self._subdomains
        worst = np.max([self._process.mean(points, self._homes[s]) for s in homes], axis=0)
        return -STIFFNESS * log_ndtr((self._limit - worst) / self._doubt)


def _excess_scores(view: View, bound: Bound, heats: list[Heat]) -> tuple[Scores, float]:
    """Scores on which 0 is the bound, and their unit as a share of the baseline's measure."""
    entries = []
    for number, heat in enumerate(heats):
        field = np.array([BASELINE, *(c for c in heat.candidates if c != BASELINE)])
        block = Block(heat.subdomain, field.tolist(), heat.cases)
        table = view.history.measure(block, bound.measure)
        table = table[:, ~np.isnan(table[0])]
        known = ~np.isnan(table)
        if (ran := known.any(axis=1)).sum() > 1:
            excess = bound.excess(table[0], np.where(known, table, table[0]))[ran]
            means, runs = excess.mean(axis=1, where=known[ran]), known[ran].sum(axis=1)
            entries.append((field[ran], heat.subdomain, number, runs, means, False, 1.0))
    scores = Scores.of_heats(entries)
    sizes = np.abs(scores.score)
    sizes = sizes[(sizes > 1e-6) & (scores.candidate != BASELINE)][:_RECENT]
    unit = float(np.median(sizes)) if len(sizes) else 1.0
    return scores._replace(score=np.arcsinh(scores.score / unit)), unit
