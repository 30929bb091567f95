"""What the runs so far say about heuristics, run or not."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cholesky

from teacher.learning.evidence import gather
from teacher.learning.features import features
from teacher.learning.gaussian_process import GaussianProcess, fit_settings, usual_settings
from teacher.learning.search import Search, length
from teacher.space import Heuristic

KNOBS = dict(window=800, fit=300, parsimony=0.004, explore=1.0)


class Model:
    """Scores are lower for better heuristics, and include a small charge for long formulas."""

    def __init__(self, search: Search, refit: bool = False) -> None:
        self._search = search
        batches = [batch for batch in reversed(search.history.batches) if batch.step != "validate"]
        evidence = gather(
            search.history, (b for batch in batches for b in batch.blocks), KNOBS["window"]
        )
        known, entry = np.unique(evidence.candidate, return_inverse=True)
        self.known: list[int] = known.tolist()  # the candidates that the evidence speaks of
        self.mix = np.zeros(len(search.setup.subdomains))
        self.mix[search.picking] = search.setup.weights(search.picking)
        self.mix /= self.mix.sum()
        if not self.known:
            return
        self._known_features = features(search, search.heuristics(self.known))
        seen = [gene[entry] for gene in self._known_features]
        settings = np.array(search.progress.model or usual_settings(len(search.space)))
        if refit:
            latest = [gene[: KNOBS["fit"]] for gene in seen]
            settings = fit_settings(latest, evidence.latest(KNOBS["fit"]), settings)
            search.progress.model = settings.tolist()
        self._process = GaussianProcess(seen, evidence, settings)

    def rankings(self, subdomains: Sequence[int]) -> list[list[int]]:
        """The known candidates, best first: over all subdomains, then in each of those given."""
        mixes = np.vstack([self.mix, np.eye(len(self.mix))[list(subdomains)]])
        scores = self._process.means(self._known_features, mixes)
        scores += self._charge(self._search.heuristics(self.known))[:, None]
        return np.array(self.known)[scores.argsort(axis=0, kind="stable")].T.tolist()

    def scores(self, heuristics: Sequence[Heuristic]) -> np.ndarray:
        means = self._process.means(features(self._search, heuristics), self.mix[None])
        return means[:, 0] + self._charge(heuristics)

    def draws(
        self, heuristics: Sequence[Heuristic], count: int, explore: float = 1.0
    ) -> np.ndarray:
        """Ways that the scores could truly be, one in each row."""
        mean, covariance = self._process.belief(features(self._search, heuristics), self.mix)
        covariance.flat[:: len(mean) + 1] += 1e-6 + 1e-4 * covariance.diagonal().max()
        root = cholesky(covariance, check_finite=False, overwrite_a=True)
        noise = self._search.rng.standard_normal((count, len(mean)))
        return mean + self._charge(heuristics) + explore * noise @ root

    def most_promising(self, heuristics: Sequence[Heuristic], count: int) -> list[int]:
        """Thompson sampling: the positions of `count` heuristics, each the best in one draw."""
        chosen: list[int] = []
        for draw in self.draws(heuristics, min(count, len(heuristics)), KNOBS["explore"]):
            draw[chosen] = np.inf
            chosen.append(int(draw.argmin()))
        return chosen

    def _charge(self, heuristics: Sequence[Heuristic]) -> np.ndarray:
        if not self._search.space.formulas:
            return np.zeros(len(heuristics))
        return KNOBS["parsimony"] * np.array([length(heuristic) for heuristic in heuristics])
