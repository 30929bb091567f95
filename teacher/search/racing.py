"""Racing: stop running a candidate once it cannot be the pick."""

import math
from collections.abc import Sequence

import numpy as np

from teacher.search.feasibility import within_bounds
from teacher.search.view import Search
from teacher.stats.comparison import scaled_gain, shared_pairs
from teacher.storage.records import BASELINE, Block

_BEATEN = 0.01  # the level at which a paired test against the leader ends a candidate's race
_CASES_TO_STOP = 100


def heat(search: Search, field: list[int], subdomains: Sequence[int], runs: float) -> list[Block]:
    """The field on as many new cases of each subdomain as the runs allow."""
    each = int(runs // (len(field) * len(subdomains)))
    return [Block(s, field, search.next_cases(s, each)) for s in subdomains] if each else []


def race_blocks(search: Search, candidates: list[int], subdomains: list[int]) -> list[Block]:
    """The candidates on every case that the current step has used."""
    this = search.round
    return search.history.step_blocks(this.number, this.step, candidates, subdomains)


def race_costs(search: Search, field: list[int], subdomains: list[int]) -> list[np.ndarray]:
    """On the cases that the whole field ran: a clock may have cut a batch short."""
    tables = map(search.history.costs, race_blocks(search, field, subdomains))
    return [table[:, np.isfinite(table).all(axis=0)] for table in tables]


def reliable(search: Search, candidates: list[int]) -> list[int]:
    """Of candidates led by the baseline, those that keep the bounds and fail no more than it."""
    pool = list(dict.fromkeys([*candidates, *search.round.pool]))
    failures = search.history.failure_rates(race_blocks(search, pool, search.picking))
    sound = [c for c, rate in zip(pool, failures, strict=True) if rate <= failures[0]]
    return within_bounds(search, [c for c in sound if c in candidates], search.picking, sound)


def survivors(
    search: Search, field: list[int], subdomains: list[int], scores: np.ndarray
) -> list[int]:
    """The better half of the field, best first, less any that the leader has beaten.

    `scores` is the best guess at each candidate's worth, lower being better.
    """
    blocks = race_blocks(search, field, subdomains)
    costs = [search.history.costs(block) for block in blocks]
    weights = search.setup.weights(subdomains)
    failures = search.history.failure_rates(blocks)
    leader, *others = np.lexsort([scores, failures]).tolist()
    hopeful = [row for row in others if not _has_beaten(costs, weights, leader, row)]
    rows = [leader, *hopeful][: math.ceil(len(scores) / 2)]
    return [field[row] for row in rows]


def is_decided(search: Search, field: list[int], leader: int) -> bool:
    """Whether the leader has beaten all others, on enough cases for a rare disaster to show."""
    blocks = race_blocks(search, field, search.picking)
    costs = [search.history.costs(block) for block in blocks]
    weights = search.setup.weights(search.picking)
    row = field.index(leader)
    rivals = (other for other in range(len(field)) if other != row)
    is_long = len(field) == 1 or sum(len(block.cases) for block in blocks) >= _CASES_TO_STOP
    return is_long and all(_has_beaten(costs, weights, row, other) for other in rivals)


def trails_baseline(search: Search, candidate: int) -> bool:
    """On all the cases that the two have shared: a short race alone can miss a rare disaster."""
    if not all(bound.admits_baseline for bound in search.setup.bounds):
        return False  # meeting a bound that the baseline does not is worth a loss
    shared: dict[int, dict[int, None]] = {}
    for batch in search.history.batches:
        for subdomain, field, cases in batch.blocks:
            if batch.step != "validate" and BASELINE in field and candidate in field:
                shared.setdefault(subdomain, {}).update(dict.fromkeys(cases))
    blocks = [Block(s, [BASELINE, candidate], list(cases)) for s, cases in shared.items()]
    costs = [search.history.costs(block) for block in blocks]
    return scaled_gain(shared_pairs(costs, search.setup.weights(list(shared)), 0, 1)).mean < 0


def _has_beaten(costs: list[np.ndarray], weights: list[float], leader: int, rival: int) -> bool:
    gain = scaled_gain(shared_pairs(costs, weights, rival, leader))
    return gain.mean > 0 and gain.p_value < _BEATEN
