"""Adaptive capping: in evolution, a program's run stops once it is far behind a rival's.

The first candidate of each block sets the pace, with no cap. The others then share one cap on each
case, so their results and its own are all the lesser of the true time and that cap, and compare
fairly. Later steps have cases of their own and no caps, so Pwin and the verdict never see one.
"""

import math
from itertools import islice

import numpy as np

from teacher.results.history import History
from teacher.stats.costs import FINISHED
from teacher.storage.records import Block

_LEAST_CAP = 0.02  # seconds; the system counts a running program's in hundredths
_RECENT_BLOCKS = 10


def followers(history: History) -> set[tuple[int, int, int]]:
    """The candidate, subdomain and case of each run of the last batch that gets a cap."""
    batch = history.batches[-1]
    if not history.setup.capping or batch.step != "evolve":
        return set()
    return {
        (candidate, subdomain, case)
        for subdomain, (_, *others), cases in batch.blocks
        for candidate in others
        for case in cases
    }


def caps(history: History) -> dict[tuple[int, ...], float]:
    """By subdomain and case of the last batch. They follow from stored runs alone."""
    found: dict[tuple[int, ...], float] = {}
    for block in history.batches[-1].blocks:
        # Or one lucky run would stop all the others, and the case would tell nothing.
        paces = np.maximum(_paces(history, block), _usual_pace(history, block.subdomain))
        for case, pace in zip(block.cases, paces.tolist(), strict=True):
            found[block.subdomain, case] = max(history.setup.capping * pace, _LEAST_CAP)
    return found


def _paces(history: History, block: Block) -> np.ndarray:
    """The pacesetter's seconds on each case; infinite where it did not finish."""
    (seconds,), (severity,) = history.table(block._replace(candidates=block.candidates[:1]))
    return np.where(severity == FINISHED, seconds, math.inf)


def _usual_pace(history: History, subdomain: int) -> float:
    blocks = islice(history.latest_evolved(subdomain), _RECENT_BLOCKS)
    paces = np.concatenate([_paces(history, block) for block in blocks])
    return float(np.median(paces))
