"""A candidate against the baseline on a round's validation cases, as rows of figures."""

from typing import Any

import numpy as np

from teacher.results.history import History
from teacher.stats.bounds import bound_rows
from teacher.stats.comparison import (
    Pairs,
    estimate,
    symmetric_ratio,
)
from teacher.stats.costs import CENSORED, FAILED, NOT_RUN, UNSOLVED, ordered_costs
from teacher.storage.records import BASELINE, Block

Row = dict[str, Any]


def against_baseline(
    history: History, round_number: int, candidate: int
) -> tuple[list[Row], list[Pairs]]:
    """A row and the paired costs for each subdomain in which the two were validated."""
    compared = [_compare(history, b) for b in _validated(history, round_number, candidate)]
    return [row for row, _ in compared if row["n"]], [pairs for _, pairs in compared]


def validated_bounds(history: History, round_number: int, candidate: int) -> list[Row]:
    return bound_rows(history.measurements_on(_validated(history, round_number, candidate)))


def _validated(history: History, round_number: int, candidate: int) -> list[Block]:
    everywhere = range(len(history.setup.subdomains))
    return history.step_blocks(round_number, "validate", [BASELINE, candidate], everywhere)


def _compare(history: History, block: Block) -> tuple[Row, Pairs]:
    subdomain = history.setup.subdomains[block.subdomain]
    is_one_instance = history.setup.cases[block.subdomain].size == 1
    values, severity = history.table(block)
    both_ran = (severity != NOT_RUN).all(axis=0)
    values, severity = values[:, both_ran], severity[:, both_ran]
    units = history.units(block)[both_ran]
    have_values = (severity <= CENSORED).all(axis=0)
    row = {
        "subdomain": subdomain.name,
        "role": subdomain.role,
        "n": len(units),
        "failed": int((severity[1] == FAILED).sum()),
        **_means(values[:, have_values], units[have_values], history.setup.maximize),
        "unsolved": int((severity[1] == UNSOLVED).sum()),
        "censored": int((severity[1] == CENSORED).sum()),
        "baseline_failed": int((severity[0] == FAILED).sum()),
        "instances": 1 if is_one_instance else len(set(units.tolist())),
    }
    base, new = ordered_costs(values, severity)
    return row, Pairs(base, new, units, subdomain.weight)


def _means(costs: np.ndarray, units: np.ndarray, maximize: bool) -> Row:
    names = ("baseline_mean", "pick_mean", "difference", "low", "high", "gain", "mean_ratio")
    if not costs.size:
        return dict.fromkeys(names)
    difference = estimate(costs[0] - costs[1], units)
    base, new = -costs if maximize else costs
    more, less = (new, base) if maximize else (base, new)  # so that a gain is positive
    ratios = symmetric_ratio(more.mean(), less.mean()), symmetric_ratio(more, less).mean()
    figures = (base.mean(), new.mean(), difference.mean, *difference.interval, *ratios)
    return dict(zip(names, map(finite_or_none, figures), strict=True))


def finite_or_none(number: float | None) -> float | None:
    return float(number) if number is not None and np.isfinite(number) else None
