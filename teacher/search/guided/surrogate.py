"""What the runs so far say about heuristics, run or not."""

from collections.abc import Sequence

import numpy as np

from teacher.search.models.constraints import BoundedProcess
from teacher.search.models.features import features
from teacher.search.models.gaussian_process import (
    GaussianProcess,
    fit_settings,
    scaled,
    usual_settings,
)
from teacher.search.models.scores import Evidence, gather
from teacher.search.view import Search, length_charge
from teacher.space import Heuristic

# The cost of a model grows with the cube of what it sees, so it sees the latest evidence only.
# That is also the evidence from the good region.
WINDOW, FIT_WINDOW = 800, 300
MOST_STAKE = 3.0  # so that a large constant in its costs cannot silence a subdomain
# A setting far from all runs is expected to score this much worse than the good ones, which draws
# the model's optimum to where the evidence is. A pruned formula is far off, and often no worse.
PESSIMISM = 2.0


class Model:
    """Scores are lower for better heuristics, and include a small charge for long formulas."""

    def __init__(self, search: Search, refit: bool = False) -> None:
        self.search = search
        evidence = gather(search.history, search.history.latest_blocks(), WINDOW)
        if not search.space.formulas:
            evidence = evidence._replace(score=evidence.score - PESSIMISM)
        known, entry = np.unique(evidence.candidate, return_inverse=True)
        self.known: list[int] = known.tolist()  # the candidates that the evidence speaks of
        self.mix = _importance(search, evidence)
        if not self.known:
            return
        self._known_features = features(search, search.heuristics(self.known))
        seen = [gene[entry] for gene in self._known_features]
        self._settings = np.array(search.progress.model or usual_settings(len(search.space)))
        if refit:
            latest = [gene[:FIT_WINDOW] for gene in seen]
            self._settings = fit_settings(latest, evidence.latest(FIT_WINDOW), self._settings)
            search.progress.model = self._settings.tolist()
        process = GaussianProcess(seen, evidence, self._settings)
        self._process = BoundedProcess(process, search, WINDOW, FIT_WINDOW * refit)

    def known_scores(self, subdomains: Sequence[int] = ()) -> np.ndarray:
        """The known candidates' scores: a row for all subdomains, then one for each given."""
        mixes = np.vstack([self.mix, np.eye(len(self.mix))[list(subdomains)]])
        means = self._process.means(self._known_features, mixes)
        return means.T + length_charge(self.search.heuristics(self.known))

    def ranking(self, known_scores: np.ndarray) -> list[int]:
        return [self.known[index] for index in known_scores.argsort(kind="stable")]

    def scores(self, heuristics: Sequence[Heuristic]) -> np.ndarray:
        means = self._process.means(features(self.search, heuristics), self.mix[None])
        return means[:, 0] + length_charge(heuristics)

    def points(self, heuristics: Sequence[Heuristic]) -> np.ndarray:
        """Coordinates in which a distance of 1 is a real difference."""
        return scaled(features(self.search, heuristics), self._settings)

    def most_promising(
        self, heuristics: Sequence[Heuristic], count: int, boldness: float
    ) -> list[int]:
        """Thompson sampling: the positions of `count` heuristics, each the best in one draw.

        A draw is a way that the scores could truly be, its doubt multiplied by `boldness`.
        """
        mean, root = self._process.belief(features(self.search, heuristics), self.mix)
        luck = self.search.rng.standard_normal((min(count, len(mean)), len(mean)), np.float32)
        chosen: list[int] = []
        for draw in mean + length_charge(heuristics) + boldness * (luck @ root.T):
            draw[chosen] = np.inf
            chosen.append(int(draw.argmin()))
        return chosen


def _importance(search: Search, evidence: Evidence) -> np.ndarray:
    """Each subdomain's weight, raised where more is at stake than in the others."""
    mix = np.zeros(len(search.setup.subdomains))
    mix[search.picking] = search.setup.weights(search.picking)
    subdomains, first = np.unique(evidence.subdomain, return_index=True)
    if len(subdomains):
        stakes = np.log(evidence.stake[first].clip(1e-300))
        mix[subdomains] *= np.exp(stakes - np.median(stakes)).clip(1 / MOST_STAKE, MOST_STAKE)
    return mix / mix.sum()
