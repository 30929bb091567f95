"""The search for a front.

A model of each objective predicts where a heuristic lies. DEAP's non-dominated selection gives the
parents, and the offspring that may add the most hypervolume are run.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from teacher.results.front import front_rows
from teacher.search.guided import evolution
from teacher.search.guided.surrogate import Surrogate
from teacher.search.method import Decision, Shares
from teacher.search.models.model import Model, Observations, Posterior
from teacher.search.models.scores import Heat, damped, undamped
from teacher.search.proposers.deap_operators import non_dominated_selection
from teacher.search.proposers.genetic import Breeder
from teacher.search.proposers.proposer import Parents, proposals
from teacher.search.several.method import Several, new_cases, validate_beside
from teacher.search.validation import being_validated
from teacher.search.view import View
from teacher.space import Heuristic
from teacher.stats.comparison import MIN_PAIRS
from teacher.stats.pareto import gains, non_dominated, reaches, widest
from teacher.storage.records import BASELINE, Block, Candidate, State

_RACE = 0.08
_LEAST_PROVED, _MOST_UNPROVED, _RUNS_A_MEMBER = 9, 14, 7
_PARENTS, _BOLDNESS = 30, 0.8
_BROOD, _UNRUN_GENERATIONS = 200, 3
_MARGIN, _OPEN_MARGIN = 0.15, 2.0  # the search needs the wider, or a short front could not grow
_FLOOR = 0.1  # of the median: it is added before the log, lest values near zero count for much
_RECENT = 150  # the entries from which the unit is taken


@dataclass(frozen=True)
class Front(Several):
    most_lag = 0.0  # its generations are few, so each should see the last

    def shares(self, view: View) -> Shares:
        return Shares(0.0, _RACE)

    def step(self, view: View, state: State, runs: int, rng: np.random.Generator) -> Decision:
        if view.step == "verify" or (view.step == "evolve" and runs < 4):
            return [], state
        surrogate = FrontSurrogate(view, self.guided.model_for(view), state)
        state.memory["models"] = surrogate.states
        step = self._evolve if view.step == "evolve" else self._race
        return step(surrogate, state, runs, rng), state

    def validate(self, view: View, state: State, runs: int) -> list[Block]:
        """All members on the same cases, and a few more at a time so that a clock can end it."""
        each = len({*state.members} - {BASELINE, state.pick, view.conclusion.best})
        wanted = max(MIN_PAIRS, view.width) if being_validated(view) else np.inf
        return validate_beside(view, state.pick, runs, lambda *_: state.members, each, wanted)

    def findings(self, view: View, state: State, best: int) -> dict[str, Any]:
        return {"front": front_rows(view.history, state.members or [BASELINE])}

    def _evolve(
        self, surrogate: "FrontSurrogate", state: State, runs: int, rng: np.random.Generator
    ) -> list[Block]:
        view = surrogate.view
        size = evolution.generation_size(view, runs, self.guided.generations or 25)
        if surrogate.known and not evolution.is_opening(view):
            options = self._options(surrogate, rng)
            boldness = self.guided.boldness or _BOLDNESS
            chosen = surrogate.widening(
                [c.heuristic for c in options], size.candidates, boldness, rng
            )
            members = [view.enter(options[index]) for index in chosen]
        else:
            proposers = self.guided.proposers_for(view)
            members = evolution.first_generation(view, proposers, size.candidates, rng)
        homes = evolution.next_homes(view, surrogate.mix, size.candidates)
        return evolution.deal(view, members, [BASELINE], homes, size.runs)

    def _options(self, surrogate: "FrontSurrogate", rng: np.random.Generator) -> list[Candidate]:
        """The parents, and descendants that were selected by the model alone on the way."""
        view, proposers = surrogate.view, self.guided.proposers_for(surrogate.view)
        rows = non_dominated_selection(surrogate.known_places, _PARENTS)
        parents = Parents(view, [surrogate.known[row] for row in rows], surrogate.slopes)
        population = known = [view.candidates[n]._replace(parents=(n,)) for n in parents.ids]
        for _ in range(0 if view.space.formulas else _UNRUN_GENERATIONS):
            population = population + view.novel(Breeder(parents).offspring(_BROOD, rng))
            places = surrogate.places([each.heuristic for each in population])
            population = [population[row] for row in non_dominated_selection(places, _PARENTS)]
            parents[:] = [each.heuristic for each in population]
            parents.ids = [each.parents[0] for each in population]  # ancestors that were run
        brood = _BROOD // len(proposers)
        offspring = (c for each in proposers for c in proposals(each, parents, brood, rng))
        return [*known, *view.novel([*population, *offspring])]

    def _race(
        self, surrogate: "FrontSurrogate", state: State, runs: int, rng: np.random.Generator
    ) -> list[Block]:
        """The predicted front runs on shared cases. The members are then those that held up."""
        view, size = surrogate.view, max(_size(surrogate.view), len(state.members))
        if not surrogate.known:
            state.pool = [BASELINE]
            return []
        if not view.round.stage:
            options = self._options(surrogate, rng)
            rows = surrogate.front([c.heuristic for c in options], min(size, runs - 1))
            field = [BASELINE, *(view.simplified(view.enter(options[row])) for row in rows)]
            state.pool = field = list(dict.fromkeys(field))
            if cases := new_cases(view, view.picking, runs // len(field)):
                return [Block(subdomain, field, own) for subdomain, own in cases.items()]
        rows = surrogate.front(view.heuristics(surrogate.known), size)
        state.members = list(dict.fromkeys(view.simplified(surrogate.known[row]) for row in rows))
        # As in the paper: the best quality at no more than the baseline's cost.
        baseline, *places = surrogate.places(view.heuristics([BASELINE, *state.members]))
        ahead = (m for m, own in zip(state.members, places, strict=True) if (own <= baseline).all())
        state.pick = next(ahead, BASELINE)
        return []


def _size(view: View) -> int:
    """As many members as validation can measure well enough for a verdict, unless those are few."""
    setup = view.setup
    cases = min(
        max(MIN_PAIRS, len(setup.subdomains)), sum(c.validation_capacity for c in setup.cases)
    )
    measurable = setup.validation * view.total // cases - 1 if setup.validation else np.inf
    unproved = np.clip(view.total // _RUNS_A_MEMBER, 2, _MOST_UNPROVED)
    return int(min(measurable, setup.others_validated) if measurable >= _LEAST_PROVED else unproved)


class FrontSurrogate(Surrogate):
    """A heuristic's place has a score for each objective, and each bears all of the penalties."""

    def __init__(self, view: View, model: Model, state: State) -> None:
        self._model = _Objectives(view, model)
        super().__init__(view, self._model, state)
        # Ratios need no raising where a point of score is worth more.
        self.mix[view.picking] = view.setup.weights(view.picking)
        self.mix /= self.mix.sum()
        if self.known:
            self.known_places = self.places(view.heuristics(self.known))
            self._front = self.known_places[non_dominated(self.known_places)]

    def places(self, heuristics: list[Heuristic]) -> np.ndarray:
        points = self.view.catalogue.points(heuristics)
        means = np.column_stack([part.mean(points, self.mix) for part in self._model.parts])
        return means + (self.scores(heuristics) - self._model.mean(points, self.mix))[:, None]

    def front(self, heuristics: list[Heuristic], most: int) -> list[int]:
        """The positions of those that span the trade-off, the best in the first objective first."""
        places = self.places(heuristics)
        return sorted(widest(self._reaches(places, _MARGIN), most), key=lambda row: places[row, 0])

    def widening(
        self, heuristics: list[Heuristic], count: int, boldness: float, rng: np.random.Generator
    ) -> list[int]:
        """Thompson sampling: in each draw, the one that adds the most to the front so far."""
        points, count = self.view.catalogue.points(heuristics), min(count, len(heuristics))
        errors = [
            p.sample(points, self.mix, count, rng) - p.mean(points, self.mix)
            for p in self._model.parts
        ]
        covered, chosen = self._reaches(self._front, _OPEN_MARGIN).max(axis=0), list[int]()
        for draw in self.places(heuristics) + boldness * np.stack(errors, axis=2):
            added = gains(reach := self._reaches(draw, _OPEN_MARGIN), covered)
            added[chosen] = -np.inf
            chosen.append(int(added.argmax()))
            covered = np.maximum(covered, reach[chosen[-1]])
        return chosen

    def _reaches(self, places: np.ndarray, margin: float) -> np.ndarray:
        """In ratios and in the objectives' own units, since a user may care for either."""
        scales = self._model.logs, self._model.amounts
        least = np.array([[0.0], [0.3]]) + self._front.min(axis=0)
        return np.hstack(
            [reaches(f(places), f(self._front), np.ptp(f(least), axis=0), margin) for f in scales]
        )


class _Objectives(Posterior):
    """A model for each objective. As one model, it answers with their mean."""

    def __init__(self, view: View, model: Model) -> None:
        self._view, self._model = view, model
        self._signs = np.array(
            [-1 if view.setup.maximize else 1] + [1] * len(view.setup.trade_offs)
        )

    def fit(self, observations: Observations, state: Any) -> Posterior:
        objectives, self.parts, units = self._view.setup.objectives, [], []
        for objective, earlier in zip(objectives, state or [None] * len(objectives), strict=True):
            levels = self._levels(observations.heats, objective)
            sizes = abs(levels[abs(levels) > 1e-12])[:_RECENT]
            units.append(float(np.quantile(sizes, 0.7)) if len(sizes) else 1e-6)
            scores = observations.scores._replace(score=damped(levels / units[-1]))
            self.parts.append(self._model.fit(observations._replace(scores=scores), earlier))
        self._units, self.state = np.array(units), [part.state for part in self.parts]
        return self

    def mean(self, points: np.ndarray, mix: np.ndarray) -> np.ndarray:
        return np.mean([part.mean(points, mix) for part in self.parts], axis=0)

    def sample(
        self, points: np.ndarray, mix: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        return np.mean([part.sample(points, mix, count, rng) for part in self.parts], axis=0)

    def logs(self, places: np.ndarray) -> np.ndarray:
        return undamped(places) * self._units

    def amounts(self, places: np.ndarray) -> np.ndarray:
        return self._signs * np.exp((self._signs * self.logs(places)).clip(-50, 50))

    def _levels(self, heats: list[Heat], objective: str) -> np.ndarray:
        """For each entry, about the log of its ratio to its heat's median, in any subdomain."""
        history, homes = self._view.history, defaultdict[int, list[float]](list)
        tables = [history.costs(Block(*heat[:3]), objective).clip(-1e300, 1e300) for heat in heats]
        for heat, table in zip(heats, tables, strict=True):
            homes[heat.subdomain] += table.ravel().tolist()
        scales = {home: _scale(np.array(values)) for home, values in homes.items()}
        levels = [scales[h.subdomain](t).mean(axis=1) for h, t in zip(heats, tables, strict=True)]
        return np.concatenate([own - np.median(own) for own in levels])


def _scale(values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    size = np.median(abs(values)) or abs(values).max() or 1.0
    if values.min() < 0 < values.max():
        return lambda costs: costs / size
    return lambda costs: np.sign(costs) * np.log1p(abs(costs) / (_FLOOR * size))
