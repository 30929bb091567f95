"""What a round's own runs say against one pick for all: a split, and mixed subdomains."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from teacher.results.history import History
from teacher.stats.agreement import disagreeing
from teacher.stats.bounds import DOUBTFUL, broken
from teacher.stats.comparison import gain_figures
from teacher.stats.grouping import Sample, confirmed, proposals, split_pairs
from teacher.storage.records import BASELINE, Block, Progress


def stored_split(history: History, progress: Progress) -> dict[str, Any] | None:
    """Groups proposed on the race's first cases, if the round's other cases bear them out."""
    field = _field(progress)
    blocks = _final_blocks(history, progress, history.setup.picking)
    samples = [barred_sample(history, block, DOUBTFUL) for block in blocks]
    first = []
    for block, sample in zip(blocks, samples, strict=True):
        # The first heat, which all of the pool ran, is the only place to find a specialist.
        entrants = np.isfinite(sample.costs).sum(axis=0) * (np.array(block.cases) >= 0)
        heat = np.flatnonzero((entrants == entrants.max(initial=0)) & (entrants > 0))
        first.append(sample.on(heat[: max(1, len(heat) // 3)]))
    seen = [*_learned_units(history, progress), *(unit for each in first for unit in each.units)]
    fresh = [sample.on(~np.isin(sample.units, seen)) for sample in samples]
    names = [history.setup.subdomains[block.subdomain].name for block in blocks]
    return describe_split(confirmed(list(proposals(first)), fresh), fresh, names, field)


def describe_split(
    rows: list[int] | None, fresh: Sequence[Sample], names: list[str], field: list[int]
) -> dict[str, Any] | None:
    """The split as plain data: its gain over the single pick, overall and in each group."""
    if rows is None:
        return None
    pairs, groups = split_pairs(rows, fresh), []
    for row in dict.fromkeys(rows):
        members = [index for index, own in enumerate(rows) if own == row]
        group = {"subdomains": [names[index] for index in members], "candidate": field[row]}
        groups.append(group | gain_figures([pairs[index] for index in members]))
    return {"groups": groups, **gain_figures(pairs)}


def stored_mixtures(history: History, progress: Progress) -> list[str]:
    """The subdomains whose instances disagree about the ranking. Only lists repeat an instance."""
    subdomains = history.setup.subdomains
    listed = [index for index, s in enumerate(subdomains) if len(s.instances or ()) > 1]
    blocks = _final_blocks(history, progress, listed)
    return disagreeing({subdomains[b.subdomain].name: history.sample(b) for b in blocks})


def barred_sample(history: History, block: Block, level: float) -> Sample:
    """The block's costs. Its first candidate is the pick; another is barred if past a bound."""
    barred = []
    for row, rival in enumerate(block.candidates[1:], start=1):
        if broken(history.measurements_on([block._replace(candidates=[BASELINE, rival])]), level):
            barred.append(row)
    return history.sample(block)._replace(barred=barred)


def _field(progress: Progress) -> list[int]:
    return list(dict.fromkeys([progress.state.pick, *progress.state.pool]))


def _final_blocks(history: History, progress: Progress, subdomains: list[int]) -> list[Block]:
    """The pool, the pick first, on the cases of the race and of validation."""
    race, validation = (
        history.step_blocks(progress.round.number, step, _field(progress), subdomains)
        for step in ("generalize", "validate")
    )
    return [a._replace(cases=a.cases + b.cases) for a, b in zip(race, validation, strict=True)]


def _learned_units(history: History, progress: Progress) -> set[int]:
    """Those that filled the pool, on which its specialists look too good in any subdomain."""
    race = progress.round.number, "generalize"
    batches = (b for b in history.batches if b.step != "validate" and (b.round, b.step) != race)
    return {unit for batch in batches for block in batch.blocks for unit in history.units(block)}
