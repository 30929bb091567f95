"""What can be known of candidates without running them: which are alike, and how far apart."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from teacher.results.history import History
from teacher.search.behaviour import FEATURES, Behaviour
from teacher.search.models.features import encode
from teacher.space import Heuristic

_LATEST_RUNS = 12  # of those that were watched, as the probes should follow the population
_THINNING = 4
_MOST_ASPECTS = 4  # the model's time grows with them, so further subdomains share one


class Catalogue:
    """All of it follows from the history, and is kept only because working it out is slow."""

    def __init__(self, history: History) -> None:
        self.history, self._space = history, history.setup.space
        self._sampled = -1
        self.ids: dict[Hashable, int] = {}  # by identity
        self.behaviours: dict[str, Behaviour] = {}
        self.genes = np.empty(0, int)  # for each column of the points, the gene that it is about
        self._points = np.empty((0, 0), np.float32)
        setup = history.setup
        self._aspects = min(len(setup.learning), _MOST_ASPECTS) if self._space.formulas else 1
        places = np.searchsorted(setup.learning, range(len(setup.subdomains)), "right") - 1
        self._aspect = places.clip(0) * self._aspects // len(setup.learning)  # by subdomain

    def update(self) -> None:
        candidates, samples = self.history.candidates, self.history.samples
        if self._sampled != len(samples):
            self._sampled = len(samples)
            latest = list(map(self._latest_samples, range(self._aspects)))
            self.behaviours = {
                name: Behaviour(formula, *([run.get(name, []) for run in runs] for runs in latest))
                for name, formula in self._space.formulas.items()
            }
            points, self.genes = encode(self._space, self.behaviours, [self._space.default])
            self.ids, self._points = {}, points[:0]
        if new := candidates[len(self._points) :]:
            for number, (heuristic, origin, _) in enumerate(new, start=len(self._points)):
                if origin == "simplified":
                    self.ids[self.identity(heuristic)] = number
                elif origin != "rival":
                    self.ids.setdefault(self.identity(heuristic), number)
            self._points = np.vstack([self._points, self.points([c.heuristic for c in new])])

    def _latest_samples(self, aspect: int) -> list[Mapping[str, Any]]:
        runs = [inputs for home, inputs in self.history.samples if self._aspect[home] == aspect]
        return runs[-max(_LATEST_RUNS // self._aspects, np.sum(self._aspect == aspect)) :]

    @cached_property
    def columns(self) -> np.ndarray:
        """For each subdomain, the columns of the points that bear on its costs."""
        shared = np.flatnonzero(self.genes < len(self._space.parameters))
        features = np.arange(len(shared), len(self.genes)).reshape(-1, self._aspects, FEATURES)
        own = [np.append(shared, features[:, aspect]) for aspect in range(self._aspects)]
        return np.array(own)[self._aspect]

    @cached_property
    def sketch(self) -> np.ndarray:
        """The parameters' columns, and a few of each formula's, whose features are all alike."""
        is_kept = np.arange(len(self.genes)) % (_THINNING * self._aspects) == 0
        return np.flatnonzero(is_kept | (self.genes < len(self._space.parameters)))

    def identity(self, heuristic: Heuristic) -> Hashable:
        """Equal for heuristics that the solver could not tell apart."""
        formulas = (
            name in heuristic and behaviour.profile(heuristic[name].tree).identity
            for name, behaviour in self.behaviours.items()
        )
        return (*map(heuristic.get, self._space.parameters), *formulas)

    def points(self, heuristics: Sequence[Heuristic]) -> np.ndarray:
        return encode(self._space, self.behaviours, heuristics)[0]

    def known_points(self, candidates: Sequence[int] | np.ndarray) -> np.ndarray:
        return self._points[np.asarray(candidates, int)]
