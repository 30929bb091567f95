"""Racing: stop running a candidate once it cannot be the pick."""

import math
from collections.abc import Sequence

import numpy as np

from teacher.archive.records import Block
from teacher.learning.search import Search
from teacher.stats.comparison import scaled_gain, shared_pairs

_BEATEN = 0.01  # the level at which a paired test against the leader ends a candidate's race


def survivors(search: Search, blocks: Sequence[Block], scores: np.ndarray) -> list[int]:
    """The better half of the blocks' candidates, best first, less any that the leader has beaten.

    `scores` is the best guess at each candidate's worth, lower being better.
    """
    costs = [search.history.costs(block) for block in blocks]
    weights = search.setup.weights([block.subdomain for block in blocks])
    failures = search.history.failure_rates(blocks)
    leader, *others = np.lexsort([scores, failures]).tolist()

    def has_a_chance(row: int) -> bool:
        gain = scaled_gain(shared_pairs(costs, weights, leader, row))
        return gain.mean > 0 or gain.p_value > _BEATEN

    rows = [leader, *filter(has_a_chance, others)][: math.ceil(len(scores) / 2)]
    return [blocks[0].candidates[row] for row in rows]


def heat(search: Search, field: list[int], subdomains: Sequence[int], runs: float) -> list[Block]:
    """The field on as many new cases of each subdomain as the runs allow."""
    each = int(runs // (len(field) * len(subdomains)))
    return [Block(s, field, search.next_cases(s, each)) for s in subdomains] if each else []
