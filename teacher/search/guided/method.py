"""The guided method: DEAP breeds far more than can be run, and one model chooses what to run."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from teacher.engine.allowance import Shares
from teacher.search.feasibility import lacks_entrant, within_bounds
from teacher.search.guided import evolution as generation
from teacher.search.guided.centres import centres
from teacher.search.guided.finalists import choose_pool
from teacher.search.guided.surrogate import WINDOW, Model
from teacher.search.method import Method
from teacher.search.racing import (
    heat,
    is_decided,
    race_blocks,
    race_costs,
    reliable,
    survivors,
    trails_baseline,
)
from teacher.search.view import Search
from teacher.stats import choose
from teacher.storage.records import BASELINE, Block

RACE_SHARE, VERIFY_SHARE = 0.15, 0.04
_RUNS_TO_VERIFY = 1000  # for each subdomain; with fewer, its share cannot part four candidates
_FIRST_HEAT_CASES = 5  # enough to see whether the subdomains want different picks
_FIRST_HEAT_SHARE = 0.55  # the most of the race's runs that those cases may take
_LAST_REFILL = 2  # after this heat, too few runs are left to vouch for a latecomer
_CENTRE_CREDIT = 0.15  # the model flatters the points that it was fitted to; a centre is not one


@dataclass(frozen=True)
class Guided(Method):
    """Every size follows from the budget and the space."""

    def shares(self, search: Search) -> Shares:
        return Shares(verify=VERIFY_SHARE * _can_verify(search), generalize=RACE_SHARE)

    def evolve(self, search: Search, runs: int) -> list[Block]:
        size, stage = generation.generation_size(search, runs), search.round.stage
        if size is None:
            return []
        model = Model(search, refit=stage < 4 or stage % 3 == 0)  # its settings soon settle
        heats = _remembered_heats(search)
        homes = generation.take_turns(
            {subdomain: model.mix[subdomain] for subdomain in search.learning},
            {subdomain: heats[subdomain] for subdomain in search.learning},
            generation.heat_count(size.candidates, len(search.learning)),
        )
        if model.known:
            chosen = generation.next_generation(model, homes, size.candidates)
        else:
            chosen = generation.first_generation(search, size.candidates)
        return generation.deal(search, list(map(search.enter, chosen)), homes, size.runs)

    def verify(self, search: Search, runs: int) -> list[Block]:
        """Race each subdomain's best four at home, or take the model's word if runs are scarce."""
        verified, share = search.round.verified, float(runs)
        if search.round.stage:
            for key, field in verified.items():
                verified[key] = _better_half_at_home(search, field, int(key))
        else:
            verified |= _specialists(Model(search, refit=True))
            share = _heat_runs(search, runs, heats_left=2)
        return [
            block
            for key, field in verified.items()
            if len(field) > 1
            for block in heat(search, field, [int(key)], share / len(verified))
        ]

    def generalize(self, search: Search, runs: int) -> list[Block]:
        """Race the pool on all subdomains, halving the field. The baseline runs to the end."""
        this, model = search.round, Model(search, refit=search.round.stage > 0)
        if not model.known:
            this.pool = this.finalists = list(dict.fromkeys([BASELINE, this.pick]))
            return []
        if not this.stage:
            this.pool = this.finalists = choose_pool(model, runs)
            return _first_heat(search, runs)

        field = [c for c in reliable(search, this.finalists) if not trails_baseline(search, c)]
        scores = _merit_scores(model, field)
        this.pick = _leader(search, field, scores)
        if _needs_latecomer(search, field) and (blocks := _with_latecomer(model, field, runs)):
            return blocks
        if is_decided(search, field, this.pick) or this.stage > 2 * _heats_left(this.pool):
            return []
        if len(field) > 3:
            field = survivors(search, field[1:], search.picking, scores[1:])
        this.finalists = list(dict.fromkeys([BASELINE, this.pick, *field]))
        return _next_heat(model, runs)


def _remembered_heats(search: Search) -> Counter[int]:
    """Each subdomain's heats in the model's window.

    Making up for older ones could fill the window with one subdomain, and hide all the others.
    """
    heats, entries = Counter[int](), 0
    for block in search.history.latest_blocks():
        heats[block.subdomain] += 1
        if (entries := entries + len(block.candidates)) >= WINDOW:
            break
    return heats


def _specialists(model: Model) -> dict[str, list[int]]:
    """For each subdomain, the centre of its best region and, if they can be raced, its best."""
    search, found = model.search, {}
    if not model.known:
        return {}
    for subdomain, scores in zip(
        search.learning, model.known_scores(search.learning)[1:], strict=True
    ):
        best = model.ranking(scores)[:3]
        (centre,) = centres(model, scores, best[:1])
        entrants = [search.enter(centre), *(best if _can_verify(search) else [])]
        found[str(subdomain)] = list(dict.fromkeys(map(search.simplified, entrants)))
    return found


def _better_half_at_home(search: Search, field: list[int], subdomain: int) -> list[int]:
    if len(field) < 2:
        return field
    field = within_bounds(search, field, [subdomain])
    (costs,) = race_costs(search, field, [subdomain])
    return survivors(search, field, [subdomain], costs.sum(axis=1))


def _first_heat(search: Search, runs: int) -> list[Block]:
    """The whole pool, on equally many cases of every subdomain."""
    pool = search.round.pool
    if len(pool) < 2:
        return []
    a_case = len(pool) * len(search.picking)
    wanted = min(_FIRST_HEAT_CASES * a_case, _FIRST_HEAT_SHARE * runs)
    share = max(a_case, wanted, _heat_runs(search, runs, _heats_left(pool)))
    return heat(search, pool, search.picking, min(runs, share))


def _next_heat(model: Model, runs: int) -> list[Block]:
    """The finalists, on more cases of the subdomains that matter more."""
    search, finalists = model.search, model.search.round.finalists
    so_far = race_blocks(search, finalists, search.picking)
    turns = generation.take_turns(
        {block.subdomain: model.mix[block.subdomain] for block in so_far},
        {block.subdomain: len(block.cases) for block in so_far},
        int(_heat_runs(search, runs, _heats_left(finalists)) // len(finalists)),
    )
    return [Block(s, finalists, search.next_cases(s, n)) for s, n in Counter(turns).items()]


def _leader(search: Search, field: list[int], scores: np.ndarray) -> int:
    """By Pwin in the race so far. The model's scores part those that are level."""
    costs = [search.history.costs(block) for block in race_blocks(search, field, search.picking)]
    return field[choose(costs, search.setup.weights(search.picking), -scores)]


def _needs_latecomer(search: Search, field: list[int]) -> bool:
    is_emptied = len(field) == 1 and search.round.stage <= _LAST_REFILL
    return is_emptied or lacks_entrant(search, field)


def _with_latecomer(model: Model, field: list[int], runs: int) -> list[Block]:
    """A heat with the best outside the pool, now that the model has seen where the pool fails."""
    search, this = model.search, model.search.round
    ranked = map(search.simplified, model.ranking(model.known_scores()[0]))
    latecomer = next((candidate for candidate in ranked if candidate not in this.pool), BASELINE)
    finalists = list(dict.fromkeys([BASELINE, *field, latecomer]))
    if latecomer == BASELINE or not (blocks := heat(search, finalists, search.picking, runs / 2)):
        return []
    this.pool, this.finalists = [*this.pool, latecomer], finalists
    return blocks


def _merit_scores(model: Model, field: list[int]) -> np.ndarray:
    """The model's view of the finalists, from the race and from all the runs before it."""
    candidates = model.search.history.candidates
    is_centre = np.array([candidates[number].origin == "centre" for number in field])
    return model.scores(model.search.heuristics(field)) - _CENTRE_CREDIT * is_centre


def _heat_runs(search: Search, runs: int, heats_left: int) -> float:
    """An even share of what is left, but enough to keep all workers busy."""
    return min(runs, max(runs / heats_left, search.setup.width))


def _heats_left(field: list[int]) -> int:
    return max(1, math.ceil(math.log2(max(1, len(field) - 1))))


def _can_verify(search: Search) -> bool:
    this = search.round
    runs = search.history.runs if this.budget is None else this.budget
    return runs - this.runs_before >= _RUNS_TO_VERIFY * len(search.learning)
