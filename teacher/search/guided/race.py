"""The guided method's race: heats on all subdomains, with a field that shrinks as results come."""

import math
from collections import Counter
from itertools import takewhile

import numpy as np

from teacher.search import racing
from teacher.search.guided.evolution import take_turns, telling_cases
from teacher.search.guided.surrogate import Surrogate
from teacher.search.models.constraints import STIFFNESS
from teacher.search.parsimony import CHANGE, changed_parameters
from teacher.search.validation import being_validated
from teacher.search.view import View
from teacher.stats import choose
from teacher.storage.records import BASELINE, Block, State

_FIRST_CASES = 5  # enough to see whether the subdomains want different picks
_FIRST_SHARE = 0.55  # the most of the race's runs that those cases may take
_TRAILING = 0.25  # the level at which being behind the baseline ends a candidate's race
_HEATS, _RUNGS = 8, 12
_HOPELESS = STIFFNESS * math.log(1000)  # the penalty at one chance in a thousand of being inside
_CENTRE_CREDIT = 0.15  # the model flatters the points that it was fitted to; a centre is not one
_LATEST_ENTRY = 0.3  # with less of the race left, too few runs could vouch for a latecomer


def first_heat(view: View, pool: list[int], runs: int) -> list[Block]:
    """The whole pool on equally many cases of every subdomain, any telling ones first."""
    a_case = len(pool) * len(view.picking)
    wanted = max(a_case, min(_FIRST_CASES * a_case, _FIRST_SHARE * runs), runs / _HEATS)
    blocks = racing.heat(view, pool, view.picking, min(runs, wanted)) if len(pool) > 1 else []
    for block in blocks:
        cases = [*telling_cases(view, block.subdomain)[: (len(block.cases) + 1) // 2], *block.cases]
        block.cases[:] = list(dict.fromkeys(cases))[: len(block.cases)]
    return blocks


def awaits_latecomers(view: View, field: list[int]) -> bool:
    """Whether some of a field that has lost its pool to failures are yet to show how they fare."""
    if not (view.history.failures and view.pending and view.round.stage > 1):
        return False
    blocks = racing.race_blocks(view, field, view.picking)
    return bool(np.isnan(np.hstack(list(map(view.history.costs, blocks)))).all(axis=1).any())


def standings(surrogate: Surrogate, field: list[int], pool: list[int]) -> list[int]:
    """Those of the field that may be the pick. The baseline is among them only if it may."""
    view = surrogate.view
    if view.setup.bounds:  # one that left early had too few cases to be seen past a bound
        penalties = surrogate.bound_penalties(view.heuristics(pool))
        pool = [c for c, penalty in zip(pool, penalties, strict=True) if penalty < _HOPELESS]
    field = _not_trailing(surrogate, racing.reliable(view, field, pool), _TRAILING)
    if view.setup.bounds and field:
        # The best on the objective tends to be the furthest past a bound, so the model must agree.
        penalties = surrogate.bound_penalties(view.heuristics(field))
        safest = penalties[np.array(field) != BASELINE].min(initial=np.inf)
        limit = max(STIFFNESS * math.log(2), safest)
        field = [c for c, p in zip(field, penalties, strict=True) if p <= limit or c == BASELINE]
    return field or [BASELINE]


def leader(surrogate: Surrogate, field: list[int]) -> int:
    """By Pwin in the race so far. The model's scores part those that are level.

    One that has been validated stays until it is beaten, so that its validation adds up.
    """
    view = surrogate.view
    field = _not_trailing(surrogate, field, 1.0) if BASELINE in field else field
    field = sorted(field, key=lambda c: len(changed_parameters(view.space, view.heuristic(c))))
    costs = [view.history.costs(block) for block in racing.race_blocks(view, field, view.picking)]
    weights, merits = view.setup.weights(view.picking), -_scores(surrogate, field)
    if view.history.failures and field[0] == BASELINE:
        merits[0] = -np.inf  # the model blames a safe candidate for its neighbours' failures
    if np.isnan(np.hstack(costs)).all():  # the race has had no time
        return field[merits.argmax()]
    ahead = field[choose(costs, weights, merits, has_baseline=False)]
    holder = _holder(view)
    if holder != BASELINE and holder in field and not racing.has_beaten(view, ahead, holder, 0.2):
        return holder
    return ahead


def survivors(surrogate: Surrogate, state: State, field: list[int], runs: int) -> list[int]:
    """The baseline, the leader, and ever fewer of the others as the race's results come in."""
    view = surrogate.view
    planned = sum(block.runs for block in view.history.blocks_of(view.round.number, view.step))
    seen = max(0, planned - len(view.pending)) / max(1, planned + runs)
    rivals = [c for c in field if c != BASELINE and not racing.has_beaten(view, state.pick, c)]
    if not rivals and (latecomers := _latecomers(surrogate, state.pool, runs, planned)):
        return [BASELINE, *latecomers]
    room = max(2, math.ceil(len(state.pool) * (1 - seen) ** 2))
    best = [rivals[row] for row in _scores(surrogate, rivals).argsort()[:room]] if rivals else []
    # The model may be blind to one that is unlike its neighbours, so the race has a say too.
    ahead = sorted(rivals, key=lambda rival: -racing.gain_over(view, rival, state.pick).mean)[:1]
    holder = {_holder(view)} & set(rivals)
    return list(dict.fromkeys([BASELINE, state.pick, *best, *ahead, *holder]))


def next_heat(surrogate: Surrogate, field: list[int], leader: int, runs: int) -> list[Block]:
    """On more cases of the subdomains that matter more; none once the race is decided."""
    view = surrogate.view
    if view.round.stage > 3 * _HEATS or racing.is_decided(view, field, leader):
        return []
    so_far = racing.race_blocks(view, field, view.picking)
    planned = view.history.blocks_of(view.round.number, view.step)
    met = {(b.subdomain, case) for b in planned if {*field} <= {*b.candidates} for case in b.cases}
    unmet = (
        Block(s, field, [case])
        for s in view.picking
        for case in telling_cases(view, s)[:1]
        if (s, case) not in met
    )
    if len(field) <= runs and (block := next(unmet, None)):
        return [block]
    wanted = max(runs / max(1, _HEATS // 2 - view.round.stage), view.width, len(field))
    turns = take_turns(
        {block.subdomain: surrogate.mix[block.subdomain] for block in so_far},
        Counter({block.subdomain: len(block.cases) for block in so_far}),
        int(min(runs, wanted) // len(field)),
    )
    return [Block(s, field, view.next_cases(s, n)) for s, n in Counter(turns).items()]


def _not_trailing(surrogate: Surrogate, field: list[int], level: float) -> list[int]:
    gains = zip(field, surrogate.expected_gains(field).tolist(), strict=True)
    return [c for c, gain in gains if not racing.trails_baseline(surrogate.view, c, gain, level)]


def _holder(view: View) -> int:
    return [view.conclusion.pick, *being_validated(view)][-1]


def _latecomers(surrogate: Surrogate, pool: list[int], runs: int, planned: int) -> list[int]:
    """For a race that has only the baseline left: the best outside the pool, by what is known now.

    If the pool was lost to failures, its neighbours will be too. Then a ladder from the best to the
    baseline meets the cases that they failed on.
    """
    view = surrogate.view
    ranked = surrogate.ranking(surrogate.known_scores())
    hopeful = [c for c in takewhile(lambda c: c != BASELINE, ranked) if c not in pool]
    if any(
        view.history.lone_failures(racing.race_blocks(view, [BASELINE, c], view.picking))[1]
        for c in pool
    ):
        rungs = min(_RUNGS, len(hopeful), runs // 2)
        return [view.simplified(hopeful[n * len(hopeful) // rungs]) for n in range(rungs)]
    return list(map(view.simplified, hopeful[: runs > _LATEST_ENTRY * (planned + runs)]))


def _scores(surrogate: Surrogate, field: list[int]) -> np.ndarray:
    """The model's view of the finalists, from the race and from all the runs before it."""
    view, heuristics = surrogate.view, surrogate.view.heuristics(field)
    is_centre = np.array([view.candidates[number].origin == "centre" for number in field])
    changes = np.array([len(changed_parameters(view.space, h)) for h in heuristics])
    scores = surrogate.scores(heuristics)
    # Or the leader as it was would always look better than what `minimal` has made of it.
    credit = 1.2 * surrogate.reset_tolerance(scores.min(), changes.max() - changes)
    return scores - _CENTRE_CREDIT * is_centre - credit + CHANGE * changes
