"""Adaptive capping: in evolution, a newcomer's run stops once it is far behind the leader's.

A candidate that is chosen again has earned the whole cutoff, and so has every run of the later
steps. So Pwin and the verdict never rest on a cap, and a hang near the pick is seen for what it is.
"""

from itertools import islice

import numpy as np

from teacher.search.view import View
from teacher.storage.records import Block

_LEAST_CLOCK = 0.02  # seconds; the system counts a running program's in hundredths
_LEAST_RUNS, _RECENT_HEATS = 2, 12


def with_caps(view: View, block: Block) -> Block:
    cap = _cap(view, block.subdomain) if view.setup.capping else np.inf
    if cap >= (view.setup.cutoff or 0):
        return block
    veterans = len(view.history.candidates)
    return block._replace(caps=[None if c < veterans else cap for c in block.candidates])


def _cap(view: View, subdomain: int) -> float:
    """From the leader's longest recent run, so that a hard instance does not stop all others."""
    history = view.history
    heats = (block for block in history.latest_blocks() if block.subdomain == subdomain)
    leaders = (block._replace(candidates=block.candidates[:1]) for block in heats)
    costs = np.concatenate([[], *(history.costs(b)[0] for b in islice(leaders, _RECENT_HEATS))])
    if len(costs := costs[~np.isnan(costs)]) < _LEAST_RUNS:
        return np.inf
    longest = np.quantile(costs, 0.9) * (1 + 4 / len(costs) ** 2)  # a few say little of the tail
    return max(view.setup.capping * float(longest), _LEAST_CLOCK * view.setup.is_clock) or np.inf
