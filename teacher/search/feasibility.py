"""Bounds on other measures, as the search meets them.

The baseline joins every block, and a race drops whoever is past a bound. Where members are ranked,
their scores gain the penalty that `models/constraints.py` explains.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr

from teacher.search.view import View
from teacher.stats.bounds import DOUBTFUL, broken
from teacher.stats.comparison import LEVEL
from teacher.storage.records import BASELINE, Block


def with_baseline(view: View, blocks: list[Block], runs: int) -> list[Block]:
    """The blocks with the baseline in each, less the last cases if the runs do not reach."""
    if not view.setup.bounds or all(BASELINE in block.candidates for block in blocks):
        return blocks
    blocks = list(map(_joined_by_baseline, blocks))
    over = sum(block.runs for block in blocks) - runs
    while over > 0:
        longest = max(reversed(blocks), key=lambda block: len(block.cases))
        longest.cases.pop()
        over -= len(longest.candidates)
    return [block for block in blocks if block.cases]


def _joined_by_baseline(block: Block) -> Block:
    if BASELINE not in block.candidates:
        caps = block.caps and [*block.caps, None]
        block = block._replace(candidates=[*block.candidates, BASELINE], caps=caps)
    return block._replace(cases=block.cases[:])


def within_bounds(
    view: View, field: list[int], subdomains: Sequence[int], reserves: Sequence[int] = ()
) -> list[int]:
    """Those that seem to keep the bounds; failing that, those that do not clearly break one.

    The best on the objective tends to be the furthest past a bound, so the benefit of the doubt
    is a last resort. `reserves` come in before that. The baseline is left if all else is out.
    """
    if not view.setup.bounds:
        return field
    everyone = list(dict.fromkeys([*field, *reserves]))
    measurements = {c: view.history.measurements(c, subdomains) for c in everyone}
    for level, entrants in ((DOUBTFUL, field), (LEVEL, field), (LEVEL, everyone)):
        kept = [c for c in entrants if not broken(measurements[c], level)]
        if set(kept) - {BASELINE}:
            return sorted(kept, key=lambda candidate: candidate != BASELINE)
    return [BASELINE]


def member_penalties(view: View, subdomain: int, members: list[int]) -> np.ndarray:
    """From each member's own runs. Those are few, so the noise is taken from all the members'."""
    penalties, name = np.zeros(len(members)), view.setup.subdomains[subdomain].name
    if not view.setup.bounds:
        return penalties
    measurements = [view.history.measurements(member, [subdomain]) for member in members]
    for bound in view.setup.bounds:
        pairs = (of_member[bound][name] for of_member in measurements)
        excesses = [bound.excess(p.base, p.new) if len(p.base) else np.zeros(1) for p in pairs]
        means, counts = np.array([(e.mean(), len(e)) for e in excesses]).T
        noises = [e.std(ddof=1) for e in excesses if len(e) > 1]
        noise = max(np.median(noises or [0.0]), 1e-12)
        penalties -= log_ndtr(-means * np.sqrt(counts) / noise)
    return penalties
