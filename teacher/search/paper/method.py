"""The procedure of Ieumwananonthachai and Wah (1995): a genetic algorithm in each subdomain."""

import math
from dataclasses import dataclass, fields
from itertools import pairwise, zip_longest

import numpy as np

from teacher.engine.allowance import Shares, validation_runs
from teacher.errors import InputError, is_finite, unknown, whole
from teacher.search.feasibility import within_bounds
from teacher.search.method import Method
from teacher.search.paper.ranking import best_first, further_runs, standing
from teacher.search.racing import heat, race_costs, reliable
from teacher.search.view import Search
from teacher.stats import highest_mean, pwin, within_delta
from teacher.stats.choice import distinct_rows, pwin_table
from teacher.storage.records import BASELINE, Block, Setup

_SPARE_RUNS = 10  # for the baseline's runs before the first generation
_RUNS_A_MEMBER = 4  # in a generation
_LEAST_CASES = 3  # of each subdomain; a pool that cannot have them is cut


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
        If a delta leaves none, the baseline is the pick.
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
        delta = self.delta
        if delta is not None and not (
            self.rule == "delta" and is_finite(delta) and 0 <= delta <= 1
        ):
            raise InputError(f'delta={delta!r} must be from 0 to 1, and needs rule="delta"')

    def own_budget(self, setup: Setup) -> int:
        learning = sum(self._step_runs(setup)) + _SPARE_RUNS
        budget = math.ceil(learning / (1 - setup.validation))
        return learning + validation_runs(setup, budget)

    def shares(self, search: Search) -> Shares:
        evolve, verify, generalize = self._step_runs(search.setup)
        if self._is_prescribed(search):
            evolve += _SPARE_RUNS
        else:  # step 3 grows with the square of the subdomains, and would leave step 1 nothing
            generalize = min(generalize, evolve + verify)
        total = evolve + verify + generalize
        return Shares(verify / total, generalize / total)

    def evolve(self, search: Search, runs: int) -> list[Block]:
        """Each generation is two batches: all members alike, then runs where they matter most."""
        generation, is_second_half = divmod(search.round.stage, 2)
        generations = self.generations - generation  # those left, this one included
        runs //= len(search.learning)
        if self._is_prescribed(search):
            runs = min(runs, self.runs - _runs_in_step(search) // len(search.learning))
        elif generations > 0:
            generations = max(1, min(generations, runs // _RUNS_A_MEMBER))
        if generations <= 0 or runs < 2 - is_second_half:
            return []
        if not is_second_half:
            return [self._generation(search, s, runs, generations) for s in search.learning]
        blocks = []
        for first_half in search.history.batches[-1].blocks:
            spent = first_half.runs
            blocks += _second_half(search, first_half, (runs + spent) // generations - spent)
        if blocks:
            return blocks
        search.round.stage += 1  # the first half took all of this generation's runs
        return self.evolve(search, runs * len(search.learning))

    def verify(self, search: Search, runs: int) -> list[Block]:
        """One batch for each subdomain's best; then they are put in the order of its results."""
        verified = search.round.verified
        if search.round.stage:
            for key, field in verified.items():
                field = within_bounds(search, field, [int(key)])
                (costs,) = race_costs(search, field, [int(key)])
                verified[key] = [field[row] for row in costs.sum(axis=1).argsort(kind="stable")]
            return []
        blocks, runs = [], runs // len(search.learning)
        for subdomain in search.learning:
            members = search.progress.populations.get(str(subdomain), [BASELINE])
            best = best_first(search, subdomain, members)[: max(1, min(self.verified, runs // 2))]
            field = verified[str(subdomain)] = list(dict.fromkeys(map(search.simplified, best)))
            wanted = len(field) * self.verification_cases if self._is_prescribed(search) else runs
            blocks += heat(search, field, [subdomain], min(runs, wanted))
        return blocks

    def generalize(self, search: Search, runs: int) -> list[Block]:
        """One batch for the pool on all subdomains; then the rule picks."""
        this, subdomains = search.round, len(search.picking)
        if this.stage:
            this.pick = self._pick(search, reliable(search, this.pool))
            return []
        # Every subdomain's best comes before any second best, in case the pool must be cut.
        ranks = zip_longest(*(best[: self.top] for best in this.verified.values()))
        entrants = [entrant for rank in ranks for entrant in rank if entrant is not None]
        pool = list(dict.fromkeys([BASELINE, *entrants]))
        if self._is_prescribed(search):
            runs = min(runs, len(pool) * subdomains * self.generalization_cases)
        else:
            pool = pool[: max(2, runs // subdomains // _LEAST_CASES)]
        this.pool = this.finalists = pool
        return heat(search, pool, search.picking, runs)

    def _pick(self, search: Search, field: list[int]) -> int:
        costs = race_costs(search, field, search.picking)
        rows = distinct_rows(costs)
        costs = [table[rows] for table in costs]
        table = pwin_table(costs) if self.paired else np.column_stack(list(map(_eq2, costs)))
        if self.rule == "mean":
            return field[rows[highest_mean(table, search.setup.weights(search.picking))]]
        kept, _ = within_delta(table, self.delta)
        return field[rows[kept[0]]] if kept else BASELINE

    def _generation(self, search: Search, subdomain: int, runs_left: int, left: int) -> Block:
        """The best third survive and are run again; their offspring fill the population."""
        key, runs = str(subdomain), runs_left // left
        each = int(min(_RUNS_A_MEMBER, search.setup.cases[subdomain].learning_capacity))
        size = min(runs, self.population or max(2, runs // each))
        if last := search.progress.populations.get(key):
            members, random = best_first(search, subdomain, last)[: math.ceil(size / 3)], []
        else:
            members = _founders(search, subdomain, most=max(size, runs_left // 2))
            random = search.breeder.random(size * 2 // 3, search.rng)
            size = max(size, len(members))
        parents = {member: search.heuristic(member) for member in members}
        offspring = search.breeder.offspring(parents, 3 * size + 20, search.rng)
        members += map(search.enter, search.novel([*random, *offspring])[: size - len(members)])
        if len(members) < size:  # a small space runs out of new heuristics, so try old ones
            known = search.history.candidates
            shuffled = search.rng.permutation(len(known)).tolist()
            old = [search.enter(known[n]) for n in shuffled if known[n].origin != "rival"]
            members = list(dict.fromkeys(members + old))[:size]
        search.progress.populations[key] = members
        cases = search.next_cases(subdomain, max(1, runs // 2 // len(members)))
        return Block(subdomain, members, cases)

    def _step_runs(self, setup: Setup) -> tuple[int, int, int]:
        learning, picking = len(setup.learning), len(setup.picking)
        return (
            learning * self.runs,
            learning * self.verified * self.verification_cases,
            (1 + learning * self.top) * picking * self.generalization_cases,
        )

    def _is_prescribed(self, search: Search) -> bool:
        return search.round.budget == self.own_budget(search.setup)


def _runs_in_step(search: Search) -> int:
    this = search.round
    return sum(block.runs for block in search.history.blocks_of(this.number, this.step))


def _founders(search: Search, subdomain: int, most: int) -> list[int]:
    """The baseline and the given heuristics, shared out among the subdomains if they are many."""
    _, *given = search.starters()
    if len(given) >= most:
        given = given[search.learning.index(subdomain) :: len(search.learning)]
    return [BASELINE, *given][:most]


def _second_half(search: Search, first_half: Block, runs: int) -> list[Block]:
    """Members share their further cases: a block for each stretch that the same ones meet."""
    subdomain, members, _ = first_half
    extra = further_runs(standing(search, subdomain, members), runs, search.rng)
    cases = search.next_cases(subdomain, extra.max())
    return [
        Block(subdomain, np.array(members)[extra >= end].tolist(), cases[start:end])
        for start, end in pairwise(sorted({0, *extra.tolist()}))
    ]


def _eq2(costs: np.ndarray) -> np.ndarray:
    cases = costs.shape[1]
    if not cases:
        return np.full(len(costs), 0.5)
    return pwin(costs.mean(axis=1), costs.std(axis=1, ddof=int(cases > 1)), cases, maximize=False)
