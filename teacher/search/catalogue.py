"""What can be known of candidates without running them: which are alike, and how far apart."""

from collections.abc import Hashable, Sequence

import numpy as np

from teacher.results.history import History
from teacher.search.behaviour import Behaviour
from teacher.search.models.features import encode
from teacher.space import Heuristic

_LATEST_RUNS = 12  # of those that were watched, as the probes should follow the population


class Catalogue:
    """All of it follows from the history, and is kept only because working it out is slow."""

    def __init__(self, history: History) -> None:
        self.history, self._space = history, history.setup.space
        self._sampled = -1
        self.ids: dict[Hashable, int] = {}  # by identity
        self.behaviours: dict[str, Behaviour] = {}
        self.genes = np.empty(0, int)  # for each column of the points, the gene that it is about
        self._points = np.empty((0, 0), np.float32)

    def update(self) -> None:
        candidates, samples = self.history.candidates, self.history.samples
        if self._sampled != len(samples):
            self._sampled = len(samples)
            latest = samples[-max(_LATEST_RUNS, len(self.history.setup.picking)) :]
            self.behaviours = {
                name: Behaviour(formula, [sample.get(name, []) for sample in latest])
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
