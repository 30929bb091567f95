"""Niches: sets of cases that want the same heuristic, found from how a few probes fare on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import cut_tree, ward

from teacher.search.guided.surrogate import Surrogate
from teacher.search.models.gaussian_process import GaussianProcess
from teacher.search.models.model import Model, Observations, Posterior
from teacher.search.models.scores import gather, standard_scores
from teacher.search.several.features import Features, Place
from teacher.search.several.method import latest_cases
from teacher.search.view import View
from teacher.stats.trees import Ranks
from teacher.storage.records import BASELINE, Block, State

Niche = list[Place]
_LEAST_CASES = 3  # of the panel, for each niche
_TREES, _MOST_CASES = 30, 400
_PLAIN = 0.5  # a further case joins a niche that is so many times as far as the next nearest
_LEAST_SPLIT = 0.1  # of the first split, by Ward's distance
_TRUSTED = 0.9
_WINDOW = 2000
_OWN, _STIFFNESS = 2.0, 2.0


def probes(view: View, leader: int, count: int) -> list[int]:
    """The baseline, the leader, and those unlike them that did well on some case."""
    scores = standard_scores(gather(view.history, view.history.latest_blocks(), _WINDOW))
    better = scores.candidate[scores.score.argsort(kind="stable")[: len(scores.score) // 2]]
    good = sorted({*better.tolist()} - view.history.rejected)
    points, chosen = view.catalogue.known_points, list(dict.fromkeys([BASELINE, leader]))
    while len(chosen) < count and (good := [c for c in good if c not in chosen]):
        gaps = np.linalg.norm(points(good)[:, None] - points(chosen), axis=2).min(axis=1)
        chosen.append(good[int(gaps.argmax())])
    return chosen


def find_niches(
    view: View, features: Features, probes: list[int], panel: list[Place]
) -> list[Niche]:
    """The panel's cases in clusters, each with the other cases that plainly are like them.

    The features, or else the subdomains, smooth the noise out of what the probes show.
    """
    profiles = {place: _profile(view, probes, place) for place in panel}
    panel = [place for place in panel if np.isfinite(profiles[place]).all()]
    if (count := min(view.setup.portfolio, len(panel) // _LEAST_CASES)) < 2:
        return []
    places = list(dict.fromkeys([*panel, *latest_cases(view, view.learning, _MOST_CASES)]))
    known = features.known(places)
    ranks = Ranks([{each: 1.0} if isinstance(each, str) else each for each in known])
    own = np.array([profiles[place] for place in panel])
    smooth, guessed = _smoothed(own, ranks.table) if ranks.names else (own, own[:0])
    merges = ward(smooth)
    count = min(count, 1 + int((merges[:, 2] > _LEAST_SPLIT * merges[-1, 2]).sum()))
    if count < 2:
        return []
    labels = cut_tree(merges, count).ravel()
    middles = np.array([smooth[labels == niche].mean(axis=0) for niche in range(count)])
    gaps = np.linalg.norm(guessed[:, None] - middles, axis=2)
    nearest, second = np.sort(gaps, axis=1).T[:2]
    guesses = np.where(nearest < _PLAIN * second, gaps.argmin(axis=1), -1)
    # A case in the wrong niche misleads it, so the guesses must have been right on the panel.
    is_right = (guesses[: len(panel)] == labels[: len(guesses)])[guesses[: len(panel)] >= 0]
    if is_right.sum() >= max(_TRUSTED * len(is_right), len(panel) / 3):
        labels = np.append(labels, guesses[len(panel) :])
    return [[places[row] for row in np.flatnonzero(labels == niche)] for niche in range(count)]


def _smoothed(profiles: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The panel's profiles mixed with their neighbours', and each case's from the others'."""
    from sklearn.ensemble import ExtraTreesRegressor  # slow to import

    model = ExtraTreesRegressor(_TREES, bootstrap=True, oob_score=True, random_state=0)
    predicted = model.fit(ranks[: len(profiles)], profiles).predict(ranks)
    own, others = np.split(predicted, [len(profiles)])
    return own, np.vstack([model.oob_prediction_, others])


def _profile(view: View, probes: list[int], place: Place) -> np.ndarray:
    """Which probes do well on the case, whatever its size. NaN until all have run."""
    costs = view.history.costs(Block(place[0], probes, [place[1]]))[:, 0]
    sizes = abs(costs) + abs(np.median(costs))
    shares = (costs - np.median(costs)) / np.where(sizes, sizes, 1)
    return (shares - shares.mean()) / (shares.std() or 1)


class NicheSurrogate(Surrogate):
    """It speaks of all the niches by their `shares`, or of the one that is in focus."""

    def __init__(
        self, view: View, model: Model, state: State, niches: list[Niche], shares: np.ndarray
    ) -> None:
        labels = {place: label for label, places in enumerate(niches) for place in places}
        self._model, self._focus = _NicheModel(model, labels, shares), Niche()
        super().__init__(view, self._model if niches else model, state)
        self.niches = niches if self.known else []

    def focus_on(self, niche: int) -> None:
        self._model.focus, self._focus = np.eye(len(self.niches))[niche], self.niches[niche]
        vars(self).pop("_hazards", None)
        self._known_scores.clear()

    def _hazard_blocks(self) -> Iterable[Block]:
        """What fails in other niches may be the best in this one."""
        blocks, own = list(super()._hazard_blocks()), set(self._focus)
        at_home = [b for b in blocks if all((b.subdomain, case) in own for case in b.cases)]
        return at_home if gather(self.view.history, at_home, 1) else blocks


class _NicheProcess(GaussianProcess):
    """With a niche's own part held at about twice the shared one.

    Each niche is run in its own region, so a shared part with a dip for each would fit as well.
    """

    def negative_log_posterior(self, logs: np.ndarray, *data: Any) -> tuple[float, np.ndarray]:
        value, gradient = super().negative_log_posterior(logs, *data)
        gap = logs[1] - logs[0] - np.log(_OWN)
        gradient[:2] += [-_STIFFNESS * gap, _STIFFNESS * gap]
        return value + _STIFFNESS * gap**2 / 2, gradient


@dataclass
class _NicheModel(Posterior):
    """A model in which niches take the place of subdomains, so it learns what they have in common.

    It is its own posterior, and answers for the mix of niches in `focus`, whatever it is asked.
    """

    model: Model
    niches: Mapping[Place, int]
    focus: np.ndarray

    def __post_init__(self) -> None:
        if type(self.model) is GaussianProcess:
            self.model = _NicheProcess(**vars(self.model))

    def fit(self, observations: Observations, state: Any) -> Posterior:
        heats, scores, labels = observations.heats, observations.scores, []
        for number, heat in enumerate(heats):
            met = {self.niches.get((heat.subdomain, case), -1) for case in heat.cases}
            is_pure = len(met) == 1 and -1 not in met
            labels.append(met.pop() if is_pure else len(self.focus) + number)
        self._unplaced = len(heats)
        scores = scores._replace(subdomain=np.array(labels)[scores.heat])
        homes = {label: subdomain for (subdomain, _), label in reversed([*self.niches.items()])}
        rows = [*map(homes.__getitem__, range(len(self.focus))), *(h.subdomain for h in heats)]
        columns = observations.columns[rows]  # a niche goes by those of its first case
        self._fitted = self.model.fit(observations._replace(scores=scores, columns=columns), state)
        self.state = self._fitted.state
        return self

    def mean(self, points: np.ndarray, mix: np.ndarray) -> np.ndarray:
        return self._fitted.mean(points, np.pad(self.focus, (0, self._unplaced)))

    def sample(
        self, points: np.ndarray, mix: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        return self._fitted.sample(points, np.pad(self.focus, (0, self._unplaced)), count, rng)

    def scaled(self, points: np.ndarray) -> np.ndarray:
        return self._fitted.scaled(points)
