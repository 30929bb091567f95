"""Runs of all subdomains on one scale, so that they can be modelled together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from teacher.results.history import History
from teacher.storage.records import Block

_RECENT = 30  # the fewest latest results from which a subdomain's unit is taken


class Evidence(NamedTuple):
    """One entry for each candidate of each block, the latest blocks first."""

    candidate: np.ndarray
    subdomain: np.ndarray
    block: np.ndarray
    runs: np.ndarray
    score: np.ndarray  # how far behind the block's better candidates; lower is better
    stake: np.ndarray  # what one point of score is worth, as a share of the subdomain's cost

    @classmethod
    def of_blocks(cls, blocks: Iterable[tuple[ArrayLike, ...]]) -> "Evidence":
        """From the fields of each block. A single number holds for all of its candidates."""
        nothing = [np.empty(0, int)] * len(cls._fields)
        columns = zip(nothing, *(np.broadcast_arrays(*block) for block in blocks), strict=True)
        return cls(*map(np.concatenate, columns))

    def latest(self, count: int) -> "Evidence":
        return Evidence(*(column[:count] for column in self))


def gather(history: History, latest_first: Iterable[Block], most: int) -> Evidence:
    """Evidence from the latest blocks, up to about `most` entries."""
    blocks = list(_whole_tables(history, latest_first, most))
    tables = defaultdict(list)
    for subdomain, _, costs in blocks:
        tables[subdomain].append(costs)
    scored = {subdomain: _scores(costs) for subdomain, costs in tables.items()}
    return Evidence.of_blocks(
        (candidates, subdomain, number, costs.shape[1], *next(scored[subdomain]))
        for number, (subdomain, candidates, costs) in enumerate(blocks)
    )


def _whole_tables(
    history: History, blocks: Iterable[Block], most: int
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each block's subdomain, candidates and costs, without the gaps that a clock may have left."""
    for block in blocks:
        costs = history.costs(block)
        counts = np.isfinite(costs).sum(axis=0)
        costs = costs[:, counts == counts.max(initial=0)]
        ran = np.isfinite(costs).all(axis=1)
        if ran.sum() > 1 and costs.size:
            yield block.subdomain, np.array(block.candidates)[ran], costs[ran].clip(-1e150, 1e150)
            most -= ran.sum()
        if most <= 0:
            return


def _scores(tables: list[np.ndarray]) -> Iterator[tuple[np.ndarray, float]]:
    """The scores and the stake for each block of one subdomain, the latest first."""
    values = np.concatenate([table.ravel() for table in tables])
    floor = np.median(values) / 20  # keeps a cost of zero from being infinitely good
    is_ratio_scale = floor != 0 and (values.min() >= 0 or values.max() <= 0)
    gaps = []
    for table in tables:
        if is_ratio_scale:
            ratios = (table + floor) / (np.median(table, axis=0) + floor)
            levels = np.sign(floor) * np.log(ratios.mean(axis=1))
        else:
            levels = table.mean(axis=1)
        gaps.append(levels - np.sort(levels)[len(levels) // 4])
    # The unit shrinks with the spread among recent candidates, so the model keeps its resolution.
    sizes = np.abs(np.concatenate(gaps))
    unit = np.median(_recent(sizes[sizes > 0])) if sizes.any() else 1e-12
    stake = unit if is_ratio_scale else unit / (np.abs(_recent(values)).mean() or 1)
    # arcsinh leaves small gaps alone, and stops a disaster from drowning them.
    return ((np.arcsinh(gap / unit), stake) for gap in gaps)


def _recent(latest_first: np.ndarray) -> np.ndarray:
    return latest_first[: max(_RECENT, len(latest_first) // 4)]
