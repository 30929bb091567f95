"""Step 4: the pick against the baseline, on cases that took no part in choosing it."""

from collections.abc import Sequence

from teacher.engine.allowance import validation_runs
from teacher.problem import Problem, named_heuristics
from teacher.search.view import Search
from teacher.stats.comparison import MIN_PAIRS
from teacher.storage.records import BASELINE, Block, Candidate


def enter_rivals(search: Search, problem: Problem) -> None:
    """Only now, so that the search owes nothing to the heuristics that it is compared with."""
    candidates = enumerate(search.history.candidates)
    known = {c.heuristic: number for number, c in candidates if c.origin == "rival"}
    known |= {search.heuristic(number): number for number in (search.round.pick, BASELINE)}
    for name, heuristic in named_heuristics(problem).items():
        if heuristic not in known:
            known[heuristic] = search.add(Candidate(heuristic, "rival"))
        search.round.rivals.setdefault(name, known[heuristic])


def validate(search: Search, runs: int) -> list[Block]:
    """One batch, or as many as the clock allows: their results never decide when to stop.

    Named rivals meet the first of a batch's cases, on at most a third of its runs.
    """
    setup, this, progress = search.setup, search.round, search.progress
    if not setup.validation or (this.stage and this.seconds is None):
        return []
    everywhere = range(len(setup.subdomains))
    done = [
        len(b.cases) for b in search.history.step_blocks(this.number, this.step, [], everywhere)
    ]
    if this.seconds is not None and progress.seconds_spent < this.seconds:
        runs = max(2 * runs, 2 * len(done))  # too many do no harm: the clock will cut the batch
    if this.budget is not None:
        left = this.budget - search.history.runs - progress.runs_abandoned
        share = validation_runs(setup, this.budget - this.runs_before)
        runs = min(runs, left, max(0, share - _runs_planned(search)))
    pair = list(dict.fromkeys([BASELINE, this.pick]))
    rivals = [rival for rival in dict.fromkeys(this.rivals.values()) if rival not in pair]
    capacities = [c.validation_capacity - n for c, n in zip(setup.cases, done, strict=True)]
    spare = max(0, runs - 2 * max(MIN_PAIRS, len(capacities)))
    rival_cases = min(runs // 3, spare) // len(rivals) if rivals else 0
    counts = _evenly((runs - rival_cases * len(rivals)) // 2, capacities)
    rival_counts = _evenly(rival_cases, counts)
    blocks, used = [], progress.validation_cases_used
    for subdomain, count in enumerate(counts):
        cases = setup.cases[subdomain].validation(used[subdomain], count)
        used[subdomain] += count
        blocks.append(Block(subdomain, pair, cases))
        if rival_counts[subdomain]:
            blocks.append(Block(subdomain, rivals, cases[: rival_counts[subdomain]]))
    return blocks if any(counts) else []


def _runs_planned(search: Search) -> int:
    """In this validation so far. A baseline that is also the pick counts as a pair."""
    this = search.round
    blocks = search.history.blocks_of(this.number, this.step)
    return sum(2 * len(b.cases) if BASELINE in b.candidates else b.runs for b in blocks)


def _evenly(total: int, capacities: Sequence[float]) -> list[int]:
    """Share out the total as evenly as the capacities allow."""
    shares = [0] * len(capacities)
    smallest_first = sorted(range(len(shares)), key=capacities.__getitem__)
    for done, index in enumerate(smallest_first):
        shares[index] = int(min(capacities[index], total // (len(shares) - done)))
        total -= shares[index]
    return shares
