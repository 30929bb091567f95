"""The procedure of Ieumwananonthachai and Wah (1995): a genetic algorithm in each subdomain."""

import math
from dataclasses import dataclass, fields
from itertools import pairwise, zip_longest

import numpy as np

from teacher.errors import InputError, is_finite, unknown, whole
from teacher.search.method import Decision, Method, Shares
from teacher.search.paper.ranking import best_first, further_runs, standing
from teacher.search.proposers.genetic import Breeder
from teacher.search.proposers.proposer import Parents
from teacher.search.racing import heat, race_costs, ranked_at_home, reliable
from teacher.search.view import View
from teacher.stats import highest_mean, pwin, within_delta
from teacher.stats.choice import distinct_rows, pwin_table
from teacher.storage.records import BASELINE, Block, Setup, State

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

    overlaps, validation = False, 0.1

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
        share = setup.validation or 0
        wanted = max(round(math.ceil(learning / (1 - share)) * share), 2 * len(setup.subdomains))
        most = 3 * sum(cases.validation_capacity for cases in setup.cases)
        return learning + int(min(wanted, most)) * bool(share)

    def shares(self, view: View) -> Shares:
        evolve, verify, generalize = self._step_runs(view.setup)
        if self._is_prescribed(view):
            evolve += _SPARE_RUNS
        else:  # step 3 grows with the square of the subdomains, and would leave step 1 nothing
            generalize = min(generalize, evolve + verify)
        total = evolve + verify + generalize
        return Shares(verify / total, generalize / total)

    def step(self, view: View, state: State, runs: int, rng: np.random.Generator) -> Decision:
        if view.step == "evolve":
            return self.evolve(view, state, runs, rng), state
        step = self.verify if view.step == "verify" else self.generalize
        return step(view, state, runs), state

    def evolve(self, view: View, state: State, runs: int, rng: np.random.Generator) -> list[Block]:
        """Each generation is two batches: all members alike, then runs where they matter most."""
        if not view.round.stage:
            state.memory["skipped"] = 0
        halves = view.round.stage + state.memory.setdefault("skipped", 0)
        generation, is_second_half = divmod(halves, 2)
        generations = self.generations - generation  # those left, this one included
        runs //= len(view.learning)
        if self._is_prescribed(view):
            runs = min(runs, self.runs - _runs_in_step(view) // len(view.learning))
        elif generations > 0:
            generations = max(1, min(generations, runs // _RUNS_A_MEMBER))
        if generations <= 0 or runs < 2 - is_second_half:
            return []
        if not is_second_half:
            populations = state.memory.setdefault("populations", {})
            return [
                self._generation(view, populations, s, runs, generations, rng)
                for s in view.learning
            ]
        blocks = []
        for first_half in view.history.batches[-1].blocks:
            spent = first_half.runs
            blocks += _second_half(view, first_half, (runs + spent) // generations - spent, rng)
        if blocks:
            return blocks
        state.memory["skipped"] += 1  # the first half took all of this generation's runs
        return self.evolve(view, state, runs * len(view.learning), rng)

    def verify(self, view: View, state: State, runs: int) -> list[Block]:
        """One batch for each subdomain's best; then they are put in the order of its results."""
        if view.round.stage:
            state.specialists = ranked_at_home(view, state.specialists)
            return []
        blocks, runs = [], runs // len(view.learning)
        for subdomain in view.learning:
            members = state.memory.get("populations", {}).get(str(subdomain), [BASELINE])
            best = best_first(view, subdomain, members)[: max(1, min(self.verified, runs // 2))]
            field = state.specialists[str(subdomain)] = list(
                dict.fromkeys(map(view.simplified, best))
            )
            wanted = len(field) * self.verification_cases if self._is_prescribed(view) else runs
            blocks += heat(view, field, [subdomain], min(runs, wanted))
        return blocks

    def generalize(self, view: View, state: State, runs: int) -> list[Block]:
        """One batch for the pool on all subdomains; then the rule picks."""
        subdomains = len(view.picking)
        if view.round.stage:
            state.pick = self._pick(view, reliable(view, state.pool, state.pool) or [BASELINE])
            return []
        # Every subdomain's best comes before any second best, in case the pool must be cut.
        ranks = zip_longest(*(best[: self.top] for best in state.specialists.values()))
        entrants = [entrant for rank in ranks for entrant in rank if entrant is not None]
        pool = list(dict.fromkeys([BASELINE, *entrants]))
        if self._is_prescribed(view):
            runs = min(runs, len(pool) * subdomains * self.generalization_cases)
        else:
            pool = pool[: max(2, runs // subdomains // _LEAST_CASES)]
        state.pool = pool
        return heat(view, pool, view.picking, runs)

    def _pick(self, view: View, field: list[int]) -> int:
        costs = race_costs(view, field, view.picking)
        rows = distinct_rows(costs)
        costs = [table[rows] for table in costs]
        table = pwin_table(costs) if self.paired else np.column_stack(list(map(_eq2, costs)))
        if self.rule == "mean":
            return field[rows[highest_mean(table, view.setup.weights(view.picking))]]
        kept, _ = within_delta(table, self.delta)
        return field[rows[kept[0]]] if kept else BASELINE

    def _generation(
        self,
        view: View,
        populations: dict[str, list[int]],
        subdomain: int,
        runs_left: int,
        left: int,
        rng: np.random.Generator,
    ) -> Block:
        """The best third survive and are run again; their offspring fill the population."""
        key, runs = str(subdomain), runs_left // left
        each = int(min(_RUNS_A_MEMBER, view.setup.cases[subdomain].learning_capacity))
        size = min(runs, self.population or max(2, runs // each))
        if last := populations.get(key):
            members, random = best_first(view, subdomain, last)[: math.ceil(size / 3)], []
        else:
            members = _founders(view, subdomain, most=max(size, runs_left // 2))
            random = Breeder(Parents(view, members)).random(size * 2 // 3, rng)
            size = max(size, len(members))
        offspring = Breeder(Parents(view, members)).offspring(3 * size + 20, rng)
        members += map(view.enter, view.novel([*random, *offspring])[: size - len(members)])
        if len(members) < size:  # a small space runs out of new heuristics, so try old ones
            known = view.candidates
            shuffled = rng.permutation(len(known)).tolist()
            old = [view.enter(known[n]) for n in shuffled if known[n].origin != "rival"]
            members = list(dict.fromkeys(members + old))[:size]
        populations[key] = members
        cases = view.next_cases(subdomain, max(1, runs // 2 // len(members)))
        return Block(subdomain, members, cases)

    def _step_runs(self, setup: Setup) -> tuple[int, int, int]:
        learning, picking = len(setup.learning), len(setup.picking)
        return (
            learning * self.runs,
            learning * self.verified * self.verification_cases,
            (1 + learning * self.top) * picking * self.generalization_cases,
        )

    def _is_prescribed(self, view: View) -> bool:
        return view.round.budget == self.own_budget(view.setup)


def _runs_in_step(view: View) -> int:
    this = view.round
    return sum(block.runs for block in view.history.blocks_of(this.number, this.step))


def _founders(view: View, subdomain: int, most: int) -> list[int]:
    """The baseline and the given heuristics, shared out among the subdomains if they are many."""
    _, *given = view.starters()
    if len(given) >= most:
        given = given[view.learning.index(subdomain) :: len(view.learning)]
    return [BASELINE, *given][:most]


def _second_half(view: View, first_half: Block, runs: int, rng: np.random.Generator) -> list[Block]:
    """Members share their further cases: a block for each stretch that the same ones meet."""
    subdomain, members = first_half.subdomain, first_half.candidates
    extra = further_runs(standing(view, subdomain, members), runs, rng)
    cases = view.next_cases(subdomain, extra.max())
    return [
        Block(subdomain, np.array(members)[extra >= end].tolist(), cases[start:end])
        for start, end in pairwise(sorted({0, *extra.tolist()}))
    ]


def _eq2(costs: np.ndarray) -> np.ndarray:
    cases = costs.shape[1]
    if not cases:
        return np.full(len(costs), 0.5)
    return pwin(costs.mean(axis=1), costs.std(axis=1, ddof=int(cases > 1)), cases, maximize=False)
