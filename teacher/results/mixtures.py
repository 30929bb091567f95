"""What a round's own runs say against one heuristic for all."""

import numpy as np

from teacher.results.history import History
from teacher.stats.agreement import disagreeing
from teacher.stats.comparison import Sample
from teacher.storage.records import Block, Progress


def mixed_subdomains(history: History, progress: Progress) -> list[str]:
    """Those whose instances disagree about the ranking. Only lists repeat an instance."""
    subdomains = history.setup.subdomains
    listed = [index for index, s in enumerate(subdomains) if len(s.instances or ()) > 1]
    blocks = _final_blocks(history, progress, listed)
    return disagreeing({subdomains[b.subdomain].name: history.sample(b) for b in blocks})


def is_divided(history: History, progress: Progress) -> bool:
    """Whether one of the pool beats the pick in some subdomains, and loses to it in others."""
    blocks = _final_blocks(history, progress, history.setup.picking)
    costs = np.hstack([history.costs(block) for block in blocks])
    homes = np.concatenate([[block.subdomain] * len(block.cases) for block in blocks])
    return bool(disagreeing({"all": Sample(costs, homes)}))


def _final_blocks(history: History, progress: Progress, subdomains: list[int]) -> list[Block]:
    """The pool, the pick first, on the cases of the race and of validation."""
    field = list(dict.fromkeys([progress.state.pick, *progress.state.pool]))
    race, validation = (
        history.step_blocks(progress.round.number, step, field, subdomains)
        for step in ("generalize", "validate")
    )
    return [a._replace(cases=a.cases + b.cases) for a, b in zip(race, validation, strict=True)]
