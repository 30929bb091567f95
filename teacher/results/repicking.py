"""Picking from a study's pool again, by other weights or by Eq. 4."""

from collections.abc import Mapping

import numpy as np

from teacher.errors import InputError, unknown
from teacher.results.summary import Summary
from teacher.results.tables import Table
from teacher.stats.choice import highest_mean, mean_pwin, regrets, reweighted, within_delta
from teacher.storage.records import Setup


def generalize(
    setup: Setup,
    summary: Summary,
    names: list[str],
    weights: Mapping[str, float] | None,
    rule: str | None,
    delta: float | None,
) -> tuple[str, float | None, Table]:
    """The new pick among the pool's `names`, the delta if Eq. 4 was used, and the pool's table."""
    if rule not in (None, "mean", "delta"):
        raise unknown("rule", rule, ["mean", "delta"])
    is_minimax = rule == "delta" or delta is not None
    if is_minimax and (weights or rule == "mean"):
        raise InputError("Eq. 4 treats all subdomains alike: give weights or a delta, not both")
    if not summary.pool:
        raise InputError("the study has no pool yet; let it finish first")
    pwins = np.array(list(summary.pwin.values()), float).T
    own = {s.name: s.weight for s in setup.subdomains if s.name in summary.pwin}
    shares = None if is_minimax else reweighted(own, weights)
    # The pick stands in if everything is past a bound, as it did in the race.
    inside = [row for row, c in enumerate(summary.pool) if c not in summary.breaking]
    inside = inside or [summary.pool.index(summary.pick)]
    allowed = pwins[inside]
    kept, delta = (
        within_delta(allowed, delta) if is_minimax else ([highest_mean(allowed, shares)], None)
    )
    kept = [inside[row] for row in kept]
    if not kept:
        least = np.ceil(within_delta(allowed)[1] * 1000) / 1000
        raise InputError(f"no heuristic is within {delta} of the best everywhere; try {least:g}")
    means, regret = mean_pwin(pwins, shares), regrets(pwins, allowed)
    table = Table(
        {
            "heuristic": names[row],
            "mean_pwin": float(means[row]),
            "regret": max(0.0, float(regret[row])),
            "cases": summary.raced[row],
            "kept": row in kept,
        }
        | ({"breaks_a_bound": summary.pool[row] in summary.breaking} if setup.bounds else {})
        for row in np.argsort(-means, kind="stable")
    )
    return names[kept[0]], delta, table
