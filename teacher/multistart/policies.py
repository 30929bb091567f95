"""Policies for the max k-armed bandit: which arms get the next restarts."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Protocol

import numpy as np

from teacher.errors import unknown
from teacher.multistart.models import MODELS

_WARM_UP = 10  # pulls of each arm before any model is trusted


@dataclass
class Record:
    """What a policy knows of one arm. A pull without a solution leaves no reward."""

    pulls: int = 0
    rewards: list[float] = field(default_factory=list)  # higher is better


class Policy(Protocol):
    def __call__(
        self, arms: Sequence[Record], count: int, rng: np.random.Generator
    ) -> Sequence[int]:
        """The arms for the next `count` restarts. Every arm has been pulled."""


def round_robin(arms: Sequence[Record], count: int, rng: np.random.Generator) -> list[int]:
    return _by_index(arms, count, lambda arm, pulls: -pulls)


def threshold_ascent(arms: Sequence[Record], count: int, rng: np.random.Generator) -> list[int]:
    """Streeter and Smith's: an upper bound on each arm's rate of rewards among the 100 best.

    Its confidence term needs the budget, for which the restarts so far stand in.
    """
    places, risk = 100, 0.1
    rewards = [np.array(arm.rewards) for arm in arms]
    threshold = np.sort(np.concatenate(rewards))[-places:].min(initial=math.inf)
    hits = [int((own >= threshold).sum()) for own in rewards]
    a = math.log(2 * (_pulls(arms) + count) * len(arms) / risk)
    bounds = [hit + a + math.sqrt(2 * hit * a + a * a) for hit in hits]
    return _by_index(arms, count, lambda arm, pulls: bounds[arm] / pulls)


def max_ucb(arms: Sequence[Record], count: int, rng: np.random.Generator) -> list[int]:
    """Balef, Vernade and Eggensperger's: each arm's best reward, plus a bonus that fades fast."""
    low = min((min(arm.rewards) for arm in arms if arm.rewards), default=0.0)
    bests = [max(arm.rewards, default=low) - low for arm in arms]
    span, bonus = max(bests) or 1.0, 0.5 * math.log(_pulls(arms))
    scaled = [bool(arm.rewards) * (0.01 + 0.98 * bests[i] / span) for i, arm in enumerate(arms)]
    return _by_index(arms, count, lambda arm, pulls: scaled[arm] + (bonus / pulls) ** 2)


class Boltzmann:
    """Cicirello and Smith's: pull an arm in proportion to `exp(chance / temperature)`.

    `chance` is that of beating the best reward so far, by the arm's model and its share of
    restarts with a solution. `log_coldness` gives `-log(temperature)` for each step from 1.
    """

    GROWTH = 1.5  # of an arm's sample between two fits of a GEV, the one costly model

    def __init__(self, log_coldness: Callable[[np.ndarray], np.ndarray], model: str) -> None:
        self._log_coldness, self._model = log_coldness, model
        self._fits: dict[int, tuple[list[float], int, Callable[[float], float]]] = {}

    def __call__(self, arms: Sequence[Record], count: int, rng: np.random.Generator) -> list[int]:
        step = _pulls(arms) - _WARM_UP * len(arms) + 1
        if step < 1 or not any(arm.rewards for arm in arms):
            return round_robin(arms, count, rng)
        best = max(max(arm.rewards) for arm in arms if arm.rewards)
        chances = np.array([self._chance(number, arm, best) for number, arm in enumerate(arms)])
        # Differences from the best chance lie in [-1, 0], so only the coldness needs a cap.
        coldness = np.exp(np.minimum(self._log_coldness(np.arange(count) + float(step)), 700))
        logits = np.outer(coldness, chances - chances.max())
        return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1).tolist()

    def _chance(self, number: int, arm: Record, best: float) -> float:
        if not (size := len(arm.rewards)):
            return 0.0
        sample, fitted, chance_above = self._fits.get(number, (None, 0, None))
        growth = self.GROWTH if self._model == "gev" else 1
        if chance_above is None or sample is not arm.rewards or size > growth * fitted:
            chance_above = cache(MODELS[self._model](np.array(arm.rewards)).chance_above)
            self._fits[number] = arm.rewards, size, chance_above
        return chance_above(best) * size / arm.pulls


class Hedged:
    """MaxUCB, which needs few pulls, and later half of each batch by kernel densities.

    MaxUCB alone all but drops an arm whose first few rewards are poor, however long its tail. Half
    of the restarts are nearly as good as all, so the pair is close to the better of the two.
    """

    def __init__(self) -> None:
        self._by_density = Boltzmann(SCHEDULES["double-exponential"], "kde")

    def __call__(self, arms: Sequence[Record], count: int, rng: np.random.Generator) -> list[int]:
        half = count // 2 if _pulls(arms) >= _WARM_UP * len(arms) else 0
        chosen = [n for n, arm in enumerate(arms) for _ in range(_WARM_UP - arm.pulls)][:half]
        if len(chosen) < half:
            chosen += self._by_density(arms, half - len(chosen), rng)
        return chosen + max_ucb(arms, count - half, rng)


SCHEDULES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "exponential": np.log,
    "double-exponential": np.positive,
    "faster": np.square,
}
MODEL_FREE: dict[str, Policy] = {
    "max-ucb": max_ucb,
    "round-robin": round_robin,
    "threshold-ascent": threshold_ascent,
}
DEFAULT_POLICY = "hedged"
POLICIES = (DEFAULT_POLICY, *MODEL_FREE, *SCHEDULES)


def new_policy(policy: str | Policy, model: str) -> Policy:
    """One for a single instance, since a policy may remember what it has fitted."""
    if not isinstance(model, str) or model not in MODELS:
        raise unknown("model", model, MODELS)
    if callable(policy):
        return policy
    if policy not in POLICIES:
        raise unknown("policy", policy, POLICIES)
    if policy in SCHEDULES:
        return Boltzmann(SCHEDULES[policy], model)
    return MODEL_FREE.get(policy) or Hedged()


def _pulls(arms: Sequence[Record]) -> int:
    return sum(arm.pulls for arm in arms)


def _by_index(arms: Sequence[Record], count: int, index: Callable[[int, int], float]) -> list[int]:
    """Each time the arm with the highest `index(arm, pulls)`, counting the pulls just chosen."""
    queue = [(-index(number, arm.pulls), arm.pulls, number) for number, arm in enumerate(arms)]
    heapq.heapify(queue)
    chosen = []
    for _ in range(count):
        _, pulls, number = queue[0]
        heapq.heapreplace(queue, (-index(number, pulls + 1), pulls + 1, number))
        chosen.append(number)
    return chosen
