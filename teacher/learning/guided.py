"""The guided method: DEAP breeds far more than can be run, and one model chooses what to run."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from teacher.archive.records import BASELINE, Block
from teacher.learning import generation
from teacher.learning.allowance import Shares
from teacher.learning.bounding import lacks_entrant, within_bounds
from teacher.learning.centring import centres
from teacher.learning.method import Method, race_blocks, reliable
from teacher.learning.model import Model
from teacher.learning.pool import choose_pool
from teacher.learning.racing import heat, is_decided, survivors, trails_baseline
from teacher.learning.search import Search
from teacher.stats import choose

RACE_SHARE, VERIFY_SHARE = 0.15, 0.04
_RUNS_TO_VERIFY = 1000  # for each subdomain; with fewer, its share cannot part four candidates
_FIRST_HEAT_CASES = 5  # enough to see whether the subdomains want different picks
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
        model = Model(search, refit=stage < 4 or stage % 3 == 0)
        heats = Counter(b.subdomain for batch in search.history.batches for b in batch.blocks)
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
        verified, stage = search.round.verified, search.round.stage
        if not stage and (model := Model(search, refit=True)).known:
            at_home = model.known_scores(search.learning)[1:]
            for subdomain, scores in zip(search.learning, at_home, strict=True):
                best = model.ranking(scores)[: 3 * _can_verify(search) or 1]
                best = [search.enter(centres(model, scores, best[:1])[0]), *best]
                entrants = best if _can_verify(search) else best[:1]
                verified[str(subdomain)] = list(dict.fromkeys(map(search.simplified, entrants)))
        share = runs if stage else min(runs, max(runs / 2, search.setup.width))
        blocks = []
        for key, field in verified.items():
            if stage and len(field) > 1:
                field = within_bounds(search, field, [int(key)])
                so_far = race_blocks(search, field, [int(key)])
                costs = search.history.costs(so_far[0])
                totals = costs[:, np.isfinite(costs).all(axis=0)].sum(axis=1)
                field = verified[key] = survivors(search, so_far, totals)
            if len(field) > 1:
                blocks += heat(search, field, [int(key)], share / len(verified))
        return blocks

    def generalize(self, search: Search, runs: int) -> list[Block]:
        """Race the pool on all subdomains, halving the field. The baseline runs to the end."""
        this, model = search.round, Model(search, refit=search.round.stage > 0)
        if not model.known:
            this.pool = this.finalists = list(dict.fromkeys([BASELINE, this.pick]))
            return []
        if not this.stage:
            this.pool = this.finalists = choose_pool(model, runs)
            a_case = len(this.pool) * len(search.picking)
            first = max(a_case, runs / _heats_left(this.pool), search.setup.width)
            first = max(first, min(_FIRST_HEAT_CASES * a_case, 0.55 * runs))
            return heat(search, this.pool, search.picking, min(runs, first) * (len(this.pool) > 1))

        field = [c for c in reliable(search, this.finalists) if not trails_baseline(search, c)]
        blocks = race_blocks(search, field, search.picking)
        costs = [search.history.costs(block) for block in blocks]
        scores = _merit_scores(model, field)
        this.pick = field[choose(costs, search.setup.weights(search.picking), -scores)]
        is_emptied = len(field) == 1 and this.stage <= _LAST_REFILL
        needs_entrant = is_emptied or lacks_entrant(search, field)
        if needs_entrant and (blocks_again := _with_latecomer(model, field, runs)):
            return blocks_again
        if is_decided(search, blocks, this.pick) or this.stage > 2 * _heats_left(this.pool):
            return []
        if len(field) > 3:
            field = survivors(search, race_blocks(search, field[1:], search.picking), scores[1:])
        this.finalists = list(dict.fromkeys([BASELINE, this.pick, *field]))
        share = min(runs, max(runs / _heats_left(this.finalists), search.setup.width))
        turns = generation.take_turns(
            {block.subdomain: model.mix[block.subdomain] for block in blocks},
            {block.subdomain: len(block.cases) for block in blocks},
            int(share // len(this.finalists)),
        )
        return [
            Block(s, this.finalists, search.next_cases(s, n)) for s, n in Counter(turns).items()
        ]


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


def _heats_left(field: list[int]) -> int:
    return max(1, math.ceil(math.log2(max(1, len(field) - 1))))


def _can_verify(search: Search) -> bool:
    this = search.round
    runs = search.history.runs if this.budget is None else this.budget
    return runs - this.runs_before >= _RUNS_TO_VERIFY * len(search.learning)
