"""A candidate against the baseline on the validation cases of all rounds, as rows of figures."""

from typing import Any

import numpy as np

from teacher.results.history import History
from teacher.stats.bounds import bound_rows
from teacher.stats.comparison import Pairs, estimate, gain_figures, symmetric_ratio
from teacher.stats.costs import CENSORED, FAILED, UNSOLVED
from teacher.storage.records import BASELINE, Block

Row = dict[str, Any]


def against_baseline(history: History, candidate: int) -> tuple[list[Row], list[Pairs]]:
    """A row and the paired costs for each subdomain in which the two were validated."""
    compared = [_compare(history, b) for b in history.validated([BASELINE, candidate])]
    return [row for row, _ in compared if row["n"]], [pairs for _, pairs in compared]


def validated_bounds(history: History, candidate: int) -> list[Row]:
    return bound_rows(history.measurements_on(history.validated([BASELINE, candidate])))


def _compare(history: History, block: Block) -> tuple[Row, Pairs]:
    subdomain = history.setup.subdomains[block.subdomain]
    cases, pairs = history.setup.cases[block.subdomain], history.sample(block).pairs(0, 1)
    (values, severity), units = history.table(block), history.units(block)
    have_values = (severity <= CENSORED).all(axis=0)
    both = values[:, have_values]
    row = {
        "subdomain": subdomain.name,
        "role": subdomain.role,
        "n": len(units),
        "failed": int((severity[1] == FAILED).sum()),
        **_means(both, units[have_values], history.setup.maximize),
        "unsolved": int((severity[1] == UNSOLVED).sum()),
        "censored": int((severity[1] == CENSORED).sum()),
        "baseline_failed": int((severity[0] == FAILED).sum()),
        "instances": len(set(map(cases.instance, block.cases))),
    }
    figures = gain_figures([pairs])  # unlike the means, with the runs that gave no result
    return row | {key: figures[key] for key in ("ratio", "ratio_low", "ratio_high")}, pairs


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
