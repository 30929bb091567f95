"""Runs of all subdomains on one scale, so that they can be modelled together."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from teacher.archive.history import History
from teacher.archive.records import Block

KNOBS = dict(squash=1.0, quantile=0.25, recent=4, log=1)


class Evidence(NamedTuple):
    """One entry for each candidate of each block, the latest blocks first."""

    candidate: np.ndarray
    subdomain: np.ndarray
    block: np.ndarray
    runs: np.ndarray
    score: np.ndarray  # how far behind the block's better candidates; lower is better

    def latest(self, count: int) -> "Evidence":
        return Evidence(*(column[:count] for column in self))


def gather(history: History, latest_first: Iterable[Block], most: int) -> Evidence:
    """Evidence from the latest blocks, up to about `most` entries."""
    tables: dict[int, list[np.ndarray]] = defaultdict(list)
    used: list[tuple[int, int, np.ndarray]] = []
    for block in latest_first:
        costs = history.costs(block)
        # A batch that the clock cut short has its first cases whole, or nearly.
        counts = np.isfinite(costs).sum(axis=0)
        costs = costs[:, counts == counts.max(initial=0)]
        ran = np.isfinite(costs).all(axis=1)
        if ran.sum() > 1 and costs.size and most > 0:
            used.append(
                (block.subdomain, len(tables[block.subdomain]), np.array(block.candidates)[ran])
            )
            tables[block.subdomain].append(costs[ran])
            most -= ran.sum()
        if most <= 0:
            break
    scores = {subdomain: _scores(costs) for subdomain, costs in tables.items()}
    rows = [
        np.broadcast_arrays(
            candidates,
            subdomain,
            number,
            tables[subdomain][index].shape[1],
            scores[subdomain][index],
        )
        for number, (subdomain, index, candidates) in enumerate(used)
    ]
    return Evidence(
        *(np.concatenate(column) for column in zip(*rows or [[np.empty(0, int)] * 5], strict=True))
    )


def _scores(tables: list[np.ndarray]) -> list[np.ndarray]:
    """Scores for the blocks of one subdomain, the latest first."""
    values = np.concatenate([table.ravel() for table in tables])
    is_ratio_scale = (
        KNOBS["log"] and (values.min() >= 0 or values.max() <= 0) and np.median(values) != 0
    )
    floor = np.median(values) / 20
    gaps = []
    for table in tables:
        if is_ratio_scale:
            ratios = (table + floor) / (np.median(table, axis=0) + floor)
            levels = np.sign(floor) * np.log(ratios.mean(axis=1))
        else:
            levels = table.mean(axis=1)
        gaps.append(levels - np.sort(levels)[int(KNOBS["quantile"] * len(levels))])
    # The unit is the spread among recent candidates, where the differences that matter are.
    sizes = np.abs(np.concatenate(gaps))
    sizes = sizes[sizes > 0]
    unit = np.median(sizes[: max(30, len(sizes) // KNOBS["recent"])]) if len(sizes) else 1.0
    return [np.arcsinh(gap / unit / KNOBS["squash"]) * KNOBS["squash"] ** 0.5 for gap in gaps]
