"""All that the runs so far predict of a heuristic, run or not, as one score."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from teacher.search.models.constraints import Constraint
from teacher.search.models.features import parameter_positions
from teacher.search.models.hazards import Region, hazardous_regions, losses_in, region_of
from teacher.search.models.model import Model, Observations
from teacher.search.models.scores import Scores, damped, gather, standard_scores, undamped
from teacher.search.parsimony import length_charge, scale_charge
from teacher.search.validation import most_pairs
from teacher.search.view import View
from teacher.space import Heuristic
from teacher.stats.costs import FINISHED
from teacher.storage.records import BASELINE, Block, State

# The cost of a model grows with the cube of what it sees, so it sees the latest entries only.
WINDOW = 800
HAZARD_WINDOW = 4000
_RESETS_SCORE, _RESETS_SHARE = 0.05, 0.01  # a score, or else a share of the gain
_MOST_STAKE = 3.0  # so that a large constant in its costs cannot silence a subdomain
_BEST, _NEAR, _IN_USE = 60, 0.12, 0.2
_MOST_RESETS, _MOST_RESETS_SCORE = 9, 0.6
_DISASTER = 20  # times the usual cost, if the run did finish


class Surrogate:
    """The model's score, plus penalties for hazards, bounds, length and scale. Lower is better.

    `states` is what the next one needs; the caller keeps it in the method's memory.
    """

    def __init__(self, view: View, model: Model, state: State) -> None:
        self.view, self._catalogue = view, view.catalogue
        self._runs = max(view.total, view.history.runs)
        heats = gather(view.history, view.history.latest_blocks(), WINDOW)
        scores = standard_scores(heats, view.setup.cutoff)
        # The candidates that the evidence speaks of.
        self.known: list[int] = sorted({*scores.candidate.tolist()} - view.history.rejected)
        self.mix = _importance(view, scores)
        self._known_scores: dict[int | None, np.ndarray] = {}
        self.states = dict(state.memory.get("models", {}))
        if not self.known:
            return
        self._has_troubles = any((heat.severity > FINISHED).any() for heat in heats)
        self._unit = float(np.median(scores.unit))
        points_of = self._catalogue.known_points
        points, pending = points_of(scores.candidate), points_of(view.pending)
        (baseline,) = points_of([BASELINE])
        genes, columns = self._catalogue.genes, self._catalogue.columns
        seen = Observations(heats, scores, points, genes, pending, baseline, columns)
        self._posterior = model.fit(seen, self.states.get("objective"))
        self._constraints = {
            str(bound): Constraint(view, bound, seen, most_pairs(view), self.states.get(str(bound)))
            for bound in view.setup.bounds
        }
        self.states = {name: each.state for name, each in self._constraints.items()}
        self.states["objective"] = self._posterior.state

    def known_scores(self, subdomain: int | None = None) -> np.ndarray:
        """The known candidates', over all subdomains or in one."""
        if subdomain not in self._known_scores:
            mix = self.mix if subdomain is None else np.arange(len(self.mix)) == subdomain
            scores = self._scores(self._catalogue.known_points(self.known), mix.astype(float))
            self._known_scores[subdomain] = scores + self._known_charges
        return self._known_scores[subdomain]

    def ranking(self, known_scores: np.ndarray) -> list[int]:
        return [self.known[index] for index in known_scores.argsort(kind="stable")]

    def scores(self, heuristics: Sequence[Heuristic]) -> np.ndarray:
        points = self._catalogue.points(heuristics)
        return self._scores(points, self.mix) + self._charges(heuristics)

    def slopes(self, heuristic: Heuristic) -> dict[str, np.ndarray]:
        """For each formula, the gradient of the model's score in the features of its behaviour."""
        (point,), genes = self._catalogue.points([heuristic]), self._catalogue.genes
        slope, space = self._posterior.slope(point, self.mix), self.view.space
        return {
            n: slope[genes == gene] for gene, n in enumerate(space.formulas, len(space.parameters))
        }

    def expected_gains(self, candidates: list[int]) -> np.ndarray:
        """Over the baseline, roughly as a share of its cost."""
        baselines, *scores = self.scores(self.view.heuristics([BASELINE, *candidates])).tolist()
        return np.array([undamped(baselines - score) * self._unit for score in scores])

    def reset_tolerance(self, score: float, resets: np.ndarray) -> np.ndarray:
        """What a heuristic with this score may lose by keeping so many more of the defaults.

        The model errs on each parameter, and those errors add up as the root of their number.
        """
        (baselines,) = self.scores([self.view.space.default])
        each = max(_RESETS_SCORE, _RESETS_SHARE * undamped(float(baselines - score)))
        # Far from its runs the model expects only its prior mean, however large the true loss is.
        return damped(each * np.sqrt(resets.clip(0, _MOST_RESETS))).clip(max=_MOST_RESETS_SCORE)

    @cached_property
    def safe_defaults(self) -> set[str]:
        """The parameters that may be reset.

        A change may only guard against rare timeouts or crashes, which the model hardly sees. Where
        those occur, a default must be in use among the best candidates.
        """
        space, best = self.view.space, self.ranking(self.known_scores())[:_BEST]
        positions, _ = parameter_positions(space, self.view.heuristics([BASELINE, *best]))
        in_use = (abs(positions[1:] - positions[0]) < _NEAR).mean(axis=0) >= _IN_USE
        return {
            n
            for n, is_used in zip(space.parameters, in_use, strict=True)
            if is_used or not self._has_troubles
        }

    def reset_scores(self, heuristic: Heuristic, names: list[str]) -> np.ndarray:
        """Its score with each of these parameters in turn at its default."""
        space, genes = self.view.space, self._catalogue.genes
        defaults = Heuristic({name: gene.default for name, gene in space.items()})
        own, default = self._catalogue.points([heuristic, defaults])
        number = {name: index for index, name in enumerate(space.parameters)}
        is_reset = np.equal.outer([number[name] for name in names], genes)
        return self._scores(own + is_reset * (default - own), self.mix)

    def bound_penalties(self, heuristics: Sequence[Heuristic]) -> np.ndarray:
        return self._bound_penalties(self._catalogue.points(heuristics), self.mix)

    def points(self, heuristics: Sequence[Heuristic]) -> np.ndarray:
        """Coordinates in which a distance of 1 is a real difference."""
        return self._posterior.scaled(self._catalogue.points(heuristics))

    def most_promising(
        self, heuristics: Sequence[Heuristic], count: int, boldness: float, rng: np.random.Generator
    ) -> list[int]:
        """Thompson sampling: the positions of `count` heuristics, each the best in one draw.

        `boldness` multiplies a draw's departure from the mean.
        """
        points = self._catalogue.points(heuristics)
        mean = self._posterior.mean(points, self.mix)
        draws = self._posterior.sample(points, self.mix, min(count, len(points)), rng)
        expected = mean + self._penalties(points, self.mix) + self._charges(heuristics)
        chosen: list[int] = []
        for draw in expected + boldness * (draws - mean):
            draw[chosen] = np.inf
            chosen.append(int(draw.argmin()))
        return chosen

    def _scores(self, points: np.ndarray, mix: np.ndarray) -> np.ndarray:
        return self._posterior.mean(points, mix) + self._penalties(points, mix)

    def _penalties(self, points: np.ndarray, mix: np.ndarray) -> np.ndarray:
        regions, penalties = self._hazards
        return penalties[
            region_of(points[:, self._catalogue.sketch], regions)
        ] + self._bound_penalties(points, mix)

    def _bound_penalties(self, points: np.ndarray, mix: np.ndarray) -> np.ndarray:
        each = (constraint.penalties(points, mix) for constraint in self._constraints.values())
        return sum(each, np.zeros(len(points)))

    def _charges(self, heuristics: Sequence[Heuristic]) -> np.ndarray | float:
        if not self.view.space.formulas:
            return 0.0
        for_scale = scale_charge(self._catalogue.behaviours, heuristics, self._runs)
        return length_charge(heuristics, self._runs) + for_scale

    @cached_property
    def _known_charges(self) -> np.ndarray | float:
        return self._charges(self.view.heuristics(self.known))

    def _hazard_blocks(self) -> Iterable[Block]:
        return self.view.history.latest_blocks()

    @cached_property
    def _hazards(self) -> tuple[list[Region], np.ndarray]:
        """The regions, and the penalty in each of them and outside."""
        heats = gather(self.view.history, self._hazard_blocks(), HAZARD_WINDOW)
        candidate, loss, _, is_finished, *_ = losses_in(heats, self.view.setup)
        loss = loss * (~is_finished | (loss > _DISASTER))
        known, row = np.unique(candidate, return_inverse=True)
        points = self._catalogue.known_points(known)[:, self._catalogue.sketch]
        regions = hazardous_regions(points, np.bincount(row), np.bincount(row, loss > 1))
        region = region_of(points, regions)[row]
        costs = np.log1p(np.bincount(region, loss) / np.bincount(region))
        return regions, damped((costs - costs[-1]).clip(0) / self._unit)


def _importance(view: View, scores: Scores) -> np.ndarray:
    """Each subdomain's weight, raised where a point of score is a larger share of the cost."""
    mix = np.zeros(len(view.setup.subdomains))
    mix[view.picking] = view.setup.weights(view.picking)
    subdomains, first = np.unique(scores.subdomain, return_index=True)
    if len(subdomains):
        units = np.log(scores.unit[first].clip(1e-300))
        mix[subdomains] *= np.exp(units - np.median(units)).clip(1 / _MOST_STAKE, _MOST_STAKE)
    return mix / mix.sum()
