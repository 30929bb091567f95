"""The procedure of Ieumwananonthachai and Wah (1995): a genetic algorithm in each subdomain."""

import heapq
import math
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from teacher.archive.records import BASELINE, Block, Setup
from teacher.errors import InputError, unknown, whole
from teacher.learning.allowance import Shares, validation_runs
from teacher.learning.evidence import gather
from teacher.learning.method import Method, race_blocks, reliable, starters
from teacher.learning.racing import heat
from teacher.learning.search import Search, length_charge
from teacher.stats import highest_mean, pwin, within_delta
from teacher.stats.choice import distinct_rows, pwin_table


@dataclass(frozen=True)
class Paper(Method):
    """The published procedure. The defaults are its sizes for branch and bound.

    With a budget or a time limit, the three steps keep these proportions and fit the limit.

    Parameters
    ----------
    runs, generations, population
        Step 1, in each learning subdomain. By default a population has a fourth as many members
        as a generation has runs.
    verified, verification_cases
        Step 2: how many of a subdomain's best are run again, and on how many cases.
    top, generalization_cases
        Step 3: how many of those join the pool, and the cases of each subdomain that it runs on.
    rule, delta
        `"mean"` for Eq. 3, or `"delta"` for Eq. 4 with that delta, or the least that leaves one.
    paired
        Use paired differences in place of Eq. 2.
    """

    runs: int = 1600
    generations: int = 10
    population: int | None = None
    verified: int = 10
    verification_cases: int = 10
    top: int = 5
    generalization_cases: int = 15
    rule: str = "mean"
    delta: float | None = None
    paired: bool = False

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if field.type is int):
            whole(name, getattr(self, name))
        if self.population is not None:
            whole("population", self.population, least=2)
        if self.runs < self.generations * (self.population or 2):
            raise InputError(f"runs={self.runs} cannot run each member once in every generation")
        if self.rule not in ("mean", "delta"):
            raise unknown("rule", self.rule, ["mean", "delta"])
        if self.delta is not None and (self.rule != "delta" or not 0 <= self.delta <= 1):
            raise InputError(f'delta={self.delta} must be from 0 to 1, and needs rule="delta"')

    def own_budget(self, setup: Setup) -> int:
        learning = sum(self._step_runs(setup)) + 10  # with room for the survey
        budget = math.ceil(learning / (1 - setup.validation))
        return learning + validation_runs(setup, budget)

    def shares(self, search: Search) -> Shares:
        _, verify, generalize = sizes = self._step_runs(search.setup)
        return Shares(verify / sum(sizes), generalize / sum(sizes))

    def evolve(self, search: Search, runs: int) -> list[Block]:
        """Each generation is two batches: all members alike, then runs where they matter most."""
        generation, is_second_half = divmod(search.round.stage, 2)
        runs //= len(search.learning)
        if self._is_prescribed(search):
            runs = min(runs, self.runs - _runs_in_step(search) // len(search.learning))
        generations = max(1, min(self.generations - generation, runs // 4))
        if generation >= self.generations or runs < 2:
            return []
        if is_second_half:
            first_half = search.history.batches[-1].blocks
            return [
                block
                for done in first_half
                for block in self._least_risk(search, done, runs, generations)
            ] or [Block(search.learning[0], [], [])]
        return [self._generation(search, s, runs // generations) for s in search.learning]

    def verify(self, search: Search, runs: int) -> list[Block]:
        verified, blocks = search.round.verified, []
        runs //= len(search.learning)
        for subdomain in search.learning:
            key = str(subdomain)
            if not search.round.stage:
                entrants = _ranking(search, subdomain)[: max(1, min(self.verified, runs // 2))]
                field = verified[key] = list(dict.fromkeys(map(search.simplified, entrants)))
                wanted = (
                    len(field) * self.verification_cases if self._is_prescribed(search) else runs
                )
                blocks += heat(search, field, [subdomain], min(runs, wanted))
            else:
                costs = search.history.costs(race_blocks(search, verified[key], [subdomain])[0])
                totals = costs[:, np.isfinite(costs).all(axis=0)].sum(axis=1)
                verified[key] = [verified[key][row] for row in totals.argsort(kind="stable")]
        return blocks

    def generalize(self, search: Search, runs: int) -> list[Block]:
        this = search.round
        if not this.stage:
            by_rank = [
                c
                for rank in range(self.top)
                for best in this.verified.values()
                for c in best[rank : rank + 1]
            ]
            room = max(2, runs // len(search.picking) // 3)
            this.pool = this.finalists = list(dict.fromkeys([BASELINE, *by_rank]))[:room]
            if self._is_prescribed(search):
                runs = min(runs, len(this.pool) * len(search.picking) * self.generalization_cases)
            return heat(search, this.pool, search.picking, runs)
        field = reliable(search, this.pool)
        costs = [search.history.costs(b) for b in race_blocks(search, field, search.picking)]
        rows = distinct_rows(costs)
        costs = [table[rows][:, np.isfinite(table).all(axis=0)] for table in costs]
        table = pwin_table(costs) if self.paired else np.column_stack(list(map(_eq2, costs)))
        if self.rule == "mean":
            best = highest_mean(table, search.setup.weights(search.picking))
        else:
            best = next(iter(within_delta(table, self.delta)[0]), 0)
        this.pick = field[rows[best]]
        return []

    def _generation(self, search: Search, subdomain: int, runs: int) -> Block:
        """The best third survive and are run again; their offspring fill the population."""
        size = min(runs, self.population or max(2, runs // 4))
        key = str(subdomain)
        if key in search.progress.populations:
            members = _ranking(search, subdomain, search.progress.populations[key])[: -(-size // 3)]
            random = []
        else:
            members = starters(search)[:size]
            random = search.breeder.random(size * 2 // 3, search.rng)
        parents = {member: search.heuristic(member) for member in members}
        children = search.novel(
            [*random, *search.breeder.offspring(parents, 3 * size + 20, search.rng)]
        )
        members += [search.enter(child) for child in children[: size - len(members)]]
        # A small space runs out of new heuristics; those that other subdomains tried will do.
        others = (
            search.rng.permutation(len(search.history.candidates)).tolist()
            if len(members) < size
            else []
        )
        others = [c for c in others if search.history.candidates[c].origin != "rival"]
        members = search.progress.populations[key] = list(dict.fromkeys(members + others))[:size]
        return Block(
            subdomain, members, search.next_cases(subdomain, max(1, runs // 2 // len(members)))
        )

    def _least_risk(self, search: Search, done: Block, runs: int, generations: int) -> list[Block]:
        """Give each further run to the member whose uncertainty most endangers the ranking."""
        spent = len(done.candidates) * len(done.cases)
        runs = max(0, (runs + spent) // generations - spent)
        means, counts, noise = _standing(search, done.subdomain, done.candidates)
        draws = search.rng.normal(means, noise / np.sqrt(counts), (400, len(means)))
        survive = draws <= np.quantile(draws, 1 / 3, axis=1, keepdims=True)
        doubt = survive.mean(axis=0) * (1.2 - survive.mean(axis=0)) + 1e-3
        extra = np.zeros(len(means), int)
        queue = [(-doubt[row] / (n * (n + 1)), row) for row, n in enumerate(counts)]
        heapq.heapify(queue)
        for _ in range(runs):
            _, row = heapq.heappop(queue)
            extra[row] += 1
            n = counts[row] + extra[row]
            heapq.heappush(queue, (-doubt[row] / (n * (n + 1)), row))
        cases = search.next_cases(done.subdomain, extra.max())
        levels = [0, *np.unique(extra[extra > 0]).tolist()]
        return [
            Block(
                done.subdomain, np.array(done.candidates)[extra >= end].tolist(), cases[start:end]
            )
            for start, end in pairwise(levels)
        ]

    def _step_runs(self, setup: Setup) -> tuple[int, int, int]:
        learning, picking = len(setup.with_role("learn")), len(setup.with_role("learn", "pick"))
        return (
            learning * self.runs,
            learning * self.verified * self.verification_cases,
            (1 + learning * self.top) * picking * self.generalization_cases,
        )

    def _is_prescribed(self, search: Search) -> bool:
        return search.round.budget == self.own_budget(search.setup)


def _runs_in_step(search: Search) -> int:
    this = search.round
    batches = [b for b in search.history.batches if (b.round, b.step) == (this.number, this.step)]
    return sum(len(block.candidates) * len(block.cases) for b in batches for block in b.blocks)


def _standing(
    search: Search, subdomain: int, members: list[int]
) -> tuple[np.ndarray, np.ndarray, float]:
    """The members' mean scores, their runs, and the noise of one run.

    Members meet different cases, so each block's luck is estimated along with their scores.
    """
    batches = [batch for batch in reversed(search.history.batches) if batch.step == "evolve"]
    blocks = (block for batch in batches for block in batch.blocks if block.subdomain == subdomain)
    evidence = gather(search.history, blocks, most=20 * len(members))
    known, who = np.unique([*members, *evidence.candidate], return_inverse=True)
    rows, who = who[: len(members)], who[len(members) :]
    counts = np.bincount(who, evidence.runs, len(known)) + 1  # as if each had had one average run
    means, residual = np.zeros(len(known)), evidence.score
    for _ in range(10 * bool(len(who))):
        luck = np.bincount(evidence.block, evidence.score - means[who]) / np.bincount(
            evidence.block
        )
        residual = evidence.score - luck[evidence.block]
        means = np.bincount(who, residual * evidence.runs, len(known)) / counts
    noise = np.sqrt(np.sum((residual - means[who]) ** 2 * evidence.runs) / max(1, len(who)))
    charge = length_charge(search.heuristics(members))
    return means[rows] + charge, counts[rows], float(noise)


def _ranking(search: Search, subdomain: int, members: list[int] | None = None) -> list[int]:
    members = members or search.progress.populations.get(str(subdomain), [BASELINE])
    means, _, _ = _standing(search, subdomain, members)
    return [members[row] for row in means.argsort(kind="stable")]


def _eq2(costs: np.ndarray) -> np.ndarray:
    cases = costs.shape[1]
    if not cases:
        return np.full(len(costs), 0.5)
    return pwin(costs.mean(axis=1), costs.std(axis=1, ddof=int(cases > 1)), cases, maximize=False)
