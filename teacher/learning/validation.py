"""Step 4: the pick against the baseline, on cases that took no part in choosing it."""

from collections.abc import Sequence

from teacher.archive.records import BASELINE, Block
from teacher.learning.allowance import validation_runs
from teacher.learning.search import Search
from teacher.stats.comparison import MIN_PAIRS


def validate(search: Search, runs: int) -> list[Block]:
    """One batch. Named rivals meet the first of its cases, on at most a third of its runs."""
    setup, this = search.setup, search.round
    if this.stage or not setup.validation:
        return []
    if this.seconds is not None:
        runs *= 2  # a guess at the speed should not leave seconds unused: the clock will cut
    if this.budget is not None:
        left = this.budget - search.history.runs - search.progress.runs_abandoned
        runs = min(runs, left, validation_runs(setup, this.budget - this.runs_before))
    pair = list(dict.fromkeys([BASELINE, this.pick]))
    rivals = [rival for rival in dict.fromkeys(this.rivals.values()) if rival not in pair]
    capacities = [cases.validation_capacity for cases in setup.cases]
    spare = max(0, runs - 2 * max(MIN_PAIRS, len(capacities)))
    rival_cases = min(runs // 3, spare) // len(rivals) if rivals else 0
    counts = _evenly((runs - rival_cases * len(rivals)) // 2, capacities)
    rival_counts = _evenly(rival_cases, counts)
    blocks, used = [], search.progress.validation_cases_used
    for subdomain, count in enumerate(counts):
        cases = setup.cases[subdomain].validation(used[subdomain], count)
        used[subdomain] += count
        blocks.append(Block(subdomain, pair, cases))
        if rival_counts[subdomain]:
            blocks.append(Block(subdomain, rivals, cases[: rival_counts[subdomain]]))
    return blocks


def _evenly(total: int, capacities: Sequence[float]) -> list[int]:
    """Share out the total as evenly as the capacities allow."""
    shares = [0] * len(capacities)
    smallest_first = sorted(range(len(shares)), key=capacities.__getitem__)
    for done, index in enumerate(smallest_first):
        shares[index] = int(min(capacities[index], total // (len(shares) - done)))
        total -= shares[index]
    return shares
