"""Runs of all subdomains on one scale, so that they can be modelled together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from teacher.results.history import History
from teacher.stats.costs import CENSORED, NOT_RUN, ordered_costs
from teacher.storage.records import Block

_KNEE = 2.0
_MOST_FLOOR = 6  # medians, lest one disaster round all other gaps to nothing
_RECENT = 30  # the fewest latest results from which a subdomain's unit is taken


class Heat(NamedTuple):
    """Rivals' raw runs on shared cases. The tables have a row a candidate and a column a case."""

    subdomain: int
    candidates: list[int]
    cases: list[int]
    cost: np.ndarray  # the value with any penalty, negated if it is maximized; NaN if there is none
    severity: np.ndarray  # 0 finished, 1 censored, 2 unsolved, 3 failed
    cap: np.ndarray  # infinite unless it was below the cutoff
    seconds: np.ndarray


class Scores(NamedTuple):
    """One entry for each candidate of each heat, the latest heats first."""

    candidate: np.ndarray
    subdomain: np.ndarray
    heat: np.ndarray  # entries of one heat share its cases, and so a block effect
    runs: np.ndarray
    score: np.ndarray  # how far behind the heat's better candidates; lower is better
    is_censored: np.ndarray  # whether its runs were capped, so that the score is a lower bound
    unit: np.ndarray  # what one point of score is worth, as a share of the subdomain's cost

    @classmethod
    def of_heats(cls, heats: Iterable[tuple[ArrayLike, ...]]) -> "Scores":
        """From the fields of each heat. A single number holds for all of its candidates."""
        nothing = [np.empty(0, int)] * len(cls._fields)
        columns = zip(nothing, *(np.broadcast_arrays(*heat) for heat in heats), strict=True)
        return cls(*map(np.concatenate, columns))

    def latest(self, count: int) -> "Scores":
        """The first so many entries."""
        return Scores(*(column[:count] for column in self))


def gather(history: History, latest_first: Iterable[Block], most: float) -> list[Heat]:
    """The latest blocks, up to about `most` entries, without the runs that are yet to be seen."""
    heats = []
    for block in latest_first:
        cells = history.cells(block)
        ran = cells[..., 1] != NOT_RUN
        columns = ran.sum(axis=0) == ran.sum(axis=0).max(initial=0)
        rows = ran[:, columns].all(axis=1)
        if rows.sum() > 1 and columns.any():
            field, cases = np.array(block.candidates)[rows], np.array(block.cases)[columns]
            tables = np.moveaxis(cells[rows][:, columns], 2, 0)
            heats.append(Heat(block.subdomain, field.tolist(), cases.tolist(), *tables))
            if (most := most - len(field)) <= 0:
                break
    return heats


def standard_scores(heats: list[Heat], cutoff: float | None = None) -> Scores:
    by_subdomain = defaultdict(list)
    for heat in heats:
        by_subdomain[heat.subdomain].append(_costs(heat, cutoff))
    scored = {subdomain: _scores(tables) for subdomain, tables in by_subdomain.items()}
    entries = []
    for number, heat in enumerate(heats):
        score, unit = next(scored[heat.subdomain])
        is_capped = ((heat.severity == CENSORED) & (heat.cap < np.inf)).all(axis=1)
        runs = len(heat.cases)
        entries.append((heat.candidates, heat.subdomain, number, runs, score, is_capped, unit))
    return Scores.of_heats(entries)


def _costs(heat: Heat, cutoff: float | None) -> np.ndarray:
    largest = np.finfo(float).max / 1e6  # so that sums do not overflow
    return ordered_costs(heat.cost.clip(-largest, largest), heat.severity, cutoff or 0)


def _scores(tables: list[np.ndarray]) -> Iterator[tuple[np.ndarray, float]]:
    """The scores and their unit for each heat of one subdomain, the latest first."""
    values = np.concatenate([table.ravel() for table in tables])
    # Gaps count as differences below the mean and as ratios above it. A plain log would make much
    # of easy cases and lucky short runs, which do little for the mean.
    floor = min(values.mean(), _MOST_FLOOR * np.median(values), key=abs)
    is_ratio_scale = floor != 0 and (values.min() >= 0 or values.max() <= 0)
    gaps = []
    for table in tables:
        if is_ratio_scale:
            with np.errstate(over="ignore"):
                ratios = ((table + floor) / (np.median(table, axis=0) + floor)).clip(0, 1e100)
            levels = np.sign(floor) * np.log(ratios.mean(axis=1).clip(1e-100))
        else:
            levels = table.mean(axis=1)
        gaps.append(levels - np.sort(levels)[len(levels) // 4])
    # The unit shrinks with the spread among recent candidates, so the model keeps its resolution.
    sizes = np.abs(np.concatenate(gaps))
    unit = np.median(_recent(sizes[sizes > 0])) if sizes.any() else 1e-12
    share = unit if is_ratio_scale else unit / (np.abs(_recent(values)).mean() or 1)
    most = 1e15 * float(unit)
    return ((damped(gap.clip(-most, most) / unit), share) for gap in gaps)


def damped(gaps: np.ndarray) -> np.ndarray:
    """Small gaps as they are, and large ones as their logs, lest a disaster drown the rest."""
    return _KNEE * np.arcsinh(gaps / _KNEE)


def undamped(score: Any) -> Any:
    return _KNEE * np.sinh(np.clip(score / _KNEE, -100, 100))


def _recent(latest_first: np.ndarray) -> np.ndarray:
    return latest_first[: max(_RECENT, len(latest_first) // 4)]
