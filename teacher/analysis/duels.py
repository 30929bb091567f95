"""One heuristic against another: wins, ties, losses and the size of the difference."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from teacher.stats.comparison import Pairs, gain_figures, verdict


def duel(subdomains: Sequence[Pairs]) -> dict[str, Any]:
    """From the side of the new heuristic. Costs that differ only by rounding are a tie."""
    base, new = (np.concatenate([pairs[side] for pairs in subdomains]) for side in (0, 1))
    tied = np.isclose(base, new, rtol=1e-12, atol=0)
    return {
        "wins": int((~tied & (new < base)).sum()),
        "ties": int(tied.sum()),
        "losses": int((~tied & (new > base)).sum()),
        **gain_figures(subdomains),
        "verdict": verdict(subdomains),
    }
