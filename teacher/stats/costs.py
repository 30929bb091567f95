"""Runs of any status as one comparable number."""

import numpy as np

from teacher.outcome import SEVERITY, Status

NOT_RUN = -1
FINISHED, CENSORED, UNSOLVED, FAILED = (SEVERITY[status] for status in Status)


def ordered_costs(values: np.ndarray, severity: np.ndarray, timeout: float = 0.0) -> np.ndarray:
    """Costs that order each case's runs: finished, then censored, unsolved and failed.

    Both arrays have a row for each heuristic and a column for each case of one subdomain. Lower
    values are better. The result is NaN only where `severity` is NOT_RUN. With a cutoff, `timeout`
    is the cost of reaching it, and having no result costs no less.
    """
    if not (severity > FINISHED).any():
        return values
    has_value = (severity == FINISHED) | (severity == CENSORED)
    magnitude = (np.abs(values[has_value]).mean() if has_value.any() else 0) or 1.0

    worst_finished = values.max(axis=0, where=severity == FINISHED, initial=-np.inf)
    best_censored = values.min(axis=0, where=severity == CENSORED, initial=np.inf)
    overlap = worst_finished - best_censored
    costs = values + (severity == CENSORED) * np.where(overlap >= 0, overlap + magnitude / 100, 0)

    # Having no result is a loss at least as large as any gain.
    worst = costs.max(axis=0, where=has_value, initial=-np.inf)
    widest_gap = (worst - costs.min(axis=0, where=has_value, initial=np.inf)).max()
    worst = np.where(has_value.any(axis=0), worst, costs[has_value].max(initial=0))
    penalty = max(magnitude, widest_gap) * (severity - CENSORED)
    lost = np.maximum(worst + penalty, timeout) if timeout else worst + penalty
    return np.where(severity >= UNSOLVED, lost, costs)
