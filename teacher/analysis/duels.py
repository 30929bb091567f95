"""One heuristic against another: wins, ties, losses and the size of the difference."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from teacher.formatting import p_value
from teacher.results.gains import Scale
from teacher.stats.comparison import LEVEL, Pairs, gain_figures, verdict
from teacher.stats.verdict import Evidence, judge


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


def guarded(found: str, evidence: Evidence, least_gain: float) -> dict[str, Any]:
    """The t-test's verdict, as far as a study's rules on harm and failures let it stand."""
    judged = judge(evidence._replace(bounds={}), least_gain, LEVEL)
    if judged.reason == "harm" or (found == "better" and judged.verdict != "better"):
        return {"verdict": judged.verdict, "reason": judged.reason, "where": [*judged.subdomains]}
    return {"verdict": found, "reason": None, "where": []}


def duel_cells(row: dict[str, Any], scale: Scale) -> list[str]:
    counts = f"{row['wins']}/{row['ties']}/{row['losses']}"
    return [counts, scale.gain(row), p_value(row["p_value"])]
