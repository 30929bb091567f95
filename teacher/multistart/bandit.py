"""One instance's restarts, as ask and tell. It knows nothing of workers or clocks."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from teacher.errors import InputError, is_list
from teacher.multistart.policies import Policy, Record, round_robin
from teacher.outcome import SEVERITY, Result, Status

WIDTH = 8  # the fewest restarts in a batch, unless the caller has a reason for another number
# For a status, the measure that a run sets to 1 to say that nothing better exists.
PROOFS = {"finished": "optimal", "unsolved": "infeasible"}
_BATCHES_BEHIND = 8  # a batch is at most this small a part of the restarts before it


class Restart(NamedTuple):
    arm: int
    seed: int


class Bandit:
    """An arm's nth restart has the same seed under every policy and beside any other arms."""

    def __init__(
        self,
        names: Sequence[str],
        policy: Policy,
        seed: int,
        *,
        maximize: bool = False,
        target: float | None = None,
    ) -> None:
        self.sign = 1 if maximize else -1
        self.records = [Record() for _ in names]
        self.statuses: list[Counter[str]] = [Counter() for _ in names]
        self.errors: dict[int, str | None] = {}  # each arm's first failure
        self.restarts = 0
        self.best: Result | None = None
        self.best_arm = self.best_restart = 0
        self.ending: str | None = None  # a proof's name, or "target"
        self._best_rank = (0, 0.0, False)
        self._policy, self._target = policy, target
        self._rng = np.random.default_rng(seed)
        self._seeds = [random.Random(f"{seed} {name}") for name in names]

    @property
    def untried(self) -> list[int]:
        return [arm for arm, record in enumerate(self.records) if not record.pulls]

    def batch_size(self, width: int = WIDTH) -> int:
        """Batches grow, because one more result tells a policy less and less."""
        return max(width, self.restarts // _BATCHES_BEHIND)

    def ask(self, count: int) -> list[Restart]:
        numbers = range(len(self.records))
        policy = round_robin if self.untried or len(numbers) == 1 else self._policy
        arms = policy(self.records, count, self._rng)
        if not is_list(arms) or len(arms) != count or not all(arm in numbers for arm in arms):
            raise InputError(f"the policy must return {count} arms from 0 to {numbers[-1]}")
        return [Restart(arm, self._seeds[arm].getrandbits(31)) for arm in map(int, arms)]

    def tell(self, arm: int, result: Result) -> None:
        """Tell results in the order of asking: of equal ones, the first is kept."""
        self.restarts += 1
        self.records[arm].pulls += 1
        self.statuses[arm][result.status] += 1
        if result.status == Status.FAILED:
            self.errors.setdefault(arm, result.error)
        rank = self._rank(result)
        if self.best is None or rank < self._best_rank:
            self._best_rank = rank
            if self.best and self.best.status != result.status:
                for record in self.records:  # censored values are no match for a finished one
                    record.rewards = []
            self.best, self.best_arm, self.best_restart = result, arm, self.restarts
        if result.status == self.best.status and result.has_value:
            self.records[arm].rewards.append(self._reward(result))
        self.ending = self.ending or self._ending(result)

    def _reward(self, result: Result) -> float:
        return self.sign * (result.value or 0.0)

    def _rank(self, result: Result) -> tuple[int, float, bool]:
        cost = -self._reward(result) if result.has_value else 0.0
        return SEVERITY[result.status], cost, not _proof(result)  # type: ignore[index]

    def _ending(self, result: Result) -> str | None:
        has_target = self._target is not None and result.status == Status.FINISHED
        is_enough = has_target and self._reward(result) >= self.sign * (self._target or 0.0)
        return _proof(result) or ("target" if is_enough else None)


def _proof(result: Result) -> str | None:
    name = PROOFS.get(result.status, "")
    return name if result.measures and result.measures.get(name) == 1 else None
