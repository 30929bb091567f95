"""The guided method: DEAP breeds far more than can be run, and one model chooses what to run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teacher.errors import InputError, is_finite, is_list, positive, whole
from teacher.search import racing
from teacher.search.capping import with_caps
from teacher.search.guided import evolution, finalists, race
from teacher.search.guided.surrogate import Surrogate
from teacher.search.method import Decision, Method, Shares
from teacher.search.models.gaussian_process import GaussianProcess
from teacher.search.models.model import Model
from teacher.search.proposers.genetic import Genetic
from teacher.search.proposers.proposer import Proposer
from teacher.search.proposers.steering import Steered
from teacher.search.validation import needs_baseline
from teacher.search.view import View
from teacher.storage.records import BASELINE, Block, State

_VERIFY_SHARE = 0.04
_USUAL_POOL = 8
_RUNS_TO_VERIFY = 1200  # for each subdomain; with fewer, its share cannot part four candidates
# Noise easily passes for a short length among formulas, and steering needs the trend.
_FOR_FORMULAS = GaussianProcess(prior_mean=1.5, shortest=1.6)
_FORMULA_PROPOSERS: Sequence[Proposer] = (Genetic(), Steered(), Steered())


@dataclass(frozen=True)
class Guided(Method):
    """The default method.

    Parameters
    ----------
    model
        Predicts scores from runs. By default a Gaussian process.
    proposers
        The sources of candidates, which share each brood equally. By default `Genetic`, and for
        formulas also `Steered`.
    race_share
        Of the runs for learning, those for the race that picks.
    generations
        The budget over a generation's runs. By default 25, or 30 with formulas.
    boldness
        Multiplies the model's uncertainty when it chooses what to run.
    """

    model: Model | None = None
    proposers: Sequence[Proposer] | None = None
    race_share: float = 0.15
    generations: int | None = None
    boldness: float | None = None

    def __post_init__(self) -> None:
        if self.model is not None and not _has_method(self.model, "fit"):
            raise InputError(
                f"model needs a method fit(observations, state), unlike {self.model!r}"
            )
        given = self.proposers if is_list(self.proposers) else ()
        are_valid = given and all(_has_method(each, "propose") for each in given)
        if self.proposers is not None and not are_valid:
            raise InputError("proposers must list objects with propose(parents, count, rng)")
        if not (is_finite(self.race_share) and 0 <= self.race_share <= 0.9):
            raise InputError(f"race_share must be from 0 to 0.9, not {self.race_share!r}")
        if self.generations is not None:
            whole("generations", self.generations)
        if self.boldness is not None:
            positive("boldness", self.boldness)

    def shares(self, view: View) -> Shares:
        # With few cases and no noise, a pool soon has run them all.
        cases = sum(view.setup.cases[subdomain].learning_capacity for subdomain in view.picking)
        most = _USUAL_POOL * cases / max(view.total, 1)
        return Shares(min(_VERIFY_SHARE * _can_verify(view), most / 4), min(self.race_share, most))

    def model_for(self, view: View) -> Model:
        """The model that was given, or the usual one for the study's space."""
        return self.model or (_FOR_FORMULAS if view.space.formulas else GaussianProcess())

    def proposers_for(self, view: View) -> Sequence[Proposer]:
        """The proposers that were given, or the usual ones for the study's space."""
        return self.proposers or (_FORMULA_PROPOSERS if view.space.formulas else [Genetic()])

    def step(self, view: View, state: State, runs: int, rng: np.random.Generator) -> Decision:
        surrogate = Surrogate(view, self.model_for(view), state)
        state.memory["models"] = surrogate.states
        step = {"evolve": self.evolve, "verify": self.verify, "generalize": self.generalize}
        return step[view.step](surrogate, state, runs, rng), state

    def evolve(
        self, surrogate: Surrogate, state: State, runs: int, rng: np.random.Generator
    ) -> list[Block]:
        """Breed in each subdomain, and run the most promising in heats beside the leader."""
        view, has_formulas = surrogate.view, bool(surrogate.view.space.formulas)
        if surrogate.known:
            state.pick = surrogate.ranking(surrogate.known_scores())[0]
        if runs < 4:
            return []
        size = evolution.generation_size(
            view, runs, self.generations or (30 if has_formulas else 25)
        )
        proposers = self.proposers_for(view)
        homes = evolution.next_homes(view, surrogate.mix, size.candidates)
        if surrogate.known and not evolution.is_opening(view):
            boldness = self.boldness or (1.2 if has_formulas else 2)
            members = evolution.next_generation(
                surrogate, proposers, homes, size.candidates, boldness, rng
            )
        else:
            members = evolution.first_generation(view, proposers, size.candidates, rng)
        anchors = list(dict.fromkeys([state.pick, *[BASELINE] * needs_baseline(view)]))
        return [
            with_caps(view, b) for b in evolution.deal(view, members, anchors, homes, size.runs)
        ]

    def verify(
        self, surrogate: Surrogate, state: State, runs: int, rng: np.random.Generator
    ) -> list[Block]:
        """Run each subdomain's best four at home, or take the model's word if runs are scarce."""
        view = surrogate.view
        if view.round.stage:
            state.specialists = racing.ranked_at_home(view, state.specialists)
            return []
        state.specialists = finalists.specialists(surrogate, 3 * _can_verify(view))
        fields = {int(key): field for key, field in state.specialists.items() if len(field) > 1}
        return [
            b
            for s, field in fields.items()
            for b in racing.heat(view, field, [s], runs / len(fields))
        ]

    def generalize(
        self, surrogate: Surrogate, state: State, runs: int, rng: np.random.Generator
    ) -> list[Block]:
        """Race a pool on all subdomains, dropping the beaten. The baseline runs to the end."""
        if not surrogate.known:
            state.pool = list(dict.fromkeys([BASELINE, state.pick]))
            return []
        if not surrogate.view.round.stage:
            state.pool = state.memory["finalists"] = finalists.choose_pool(
                surrogate, state, runs, rng
            )
            if blocks := race.first_heat(surrogate.view, state.pool, runs):
                return blocks
        if race.awaits_latecomers(surrogate.view, state.memory["finalists"]):
            return []
        field = race.standings(surrogate, state.memory["finalists"], state.pool)
        if field == [BASELINE] and surrogate.view.history.failures and runs < 2:
            # No runs are left for latecomers, so those that the failed ones had beaten come back.
            field = race.standings(surrogate, state.pool, state.pool)
        state.pick = race.leader(surrogate, field)
        field = state.memory["finalists"] = race.survivors(surrogate, state, field, runs)
        state.pool = list(dict.fromkeys([*state.pool, *field]))
        return race.next_heat(surrogate, field, state.pick, runs)


def _can_verify(view: View) -> bool:
    return view.total >= _RUNS_TO_VERIFY * len(view.learning)


def _has_method(part: object, name: str) -> bool:
    return not isinstance(part, type) and callable(getattr(part, name, None))
