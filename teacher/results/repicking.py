"""Picking from a study's pool again, by other weights or by Eq. 4."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from teacher.errors import InputError, unknown
from teacher.formatting import assignments, layout, lines, paragraphs
from teacher.results.findings import Findings
from teacher.results.tables import Table
from teacher.space import Heuristic
from teacher.stats.choice import highest_mean, mean_pwin, regrets, reweighted, within_delta


@dataclass(frozen=True)
class Choice:
    """A pick from a study's pool. Only the study's own pick has a verdict: no other was tested."""

    name: str  # as in `study.pool`
    pick: Heuristic
    verdict: str | None
    delta: float | None  # None for Eq. 3
    table: Table  # the pool: heuristic, mean_pwin, regret, cases and whether the rule kept it
    study: Findings

    def plain(self) -> dict[str, Any]:
        """What `--json` prints."""
        found = {"name": self.name, "pick": self.pick.plain(), "verdict": self.verdict}
        return found | {"delta": self.delta, "pool": self.table}

    def __str__(self) -> str:
        rule = "Eq. 3" if self.delta is None else f"Eq. 4 with delta {self.delta:.3g}"
        rows = [["heuristic", "mean Pwin", "worst regret", "cases", "kept"]]
        for row in self.table:
            kept = "yes" if row["kept"] else "breaks a bound" * row.get("breaks_a_bound", False)
            figures = (f"{row[key]:.3f}" for key in ("mean_pwin", "regret"))
            rows.append([row["heuristic"], *figures, row["cases"], kept])
        standing = (
            f"The study's verdict on it, by the study's own weights, is {self.verdict}."
            if self.verdict
            else "No verdict: it has not been validated. teacher.evaluate can test it."
        )
        found = f"{rule} picks {self.name}: {assignments(self.pick)}"
        return paragraphs(layout(rows), lines([found, standing]))


def generalize(
    study: Findings, weights: Mapping[str, float] | None, rule: str | None, delta: float | None
) -> Choice:
    setup, summary, names = study.setup, study.summary, list(study.pool)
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
    name, chosen = names[kept[0]], summary.pool[kept[0]]
    judged = summary.best if summary.conclusion.reason == "earlier_best" else summary.pick
    verdict = study.verdict if chosen == judged else None
    return Choice(name, study.heuristic(chosen), verdict, delta, table, study)
