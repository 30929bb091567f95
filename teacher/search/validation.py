"""The pick against the baseline, on cases that took no part in choosing it."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from teacher.search.conclusion import evidence_for, judgement
from teacher.search.racing import race_blocks
from teacher.search.view import NARROW, View
from teacher.stats.bounds import Measured
from teacher.stats.comparison import MIN_PAIRS, Pairs, scaled_gain
from teacher.stats.verdict import Evidence, growth_needed, round_level
from teacher.storage.records import BASELINE, Block

CEILING = 0.35  # of a round's runs, unless the caller gives a share
_MOST_ROOTS = 20  # times the root of the runs, lest a large study's early leaders starve its search
# A subdomain that looks harmed by chance takes so many runs to clear, and no search foresees it.
_RUNS_TO_CLEAR, _MOST_TO_CLEAR = 60, 0.04  # for each subdomain; and in all, as a share
_LEAST_PAIRS = 3  # to guess the noise from
_SPARE = 1.3  # times the least sample, for a result that is closer than the search expected


def validate(view: View, pick: int, runs: int) -> list[Block]:
    """A first sample, then more for as long as the verdict is open and there are runs.

    An earlier best runs beside the two. Named rivals meet the first cases, on at most a third of
    the runs.
    """
    setup, history, is_first = view.setup, view.history, pick not in being_validated(view)
    field = list(dict.fromkeys([BASELINE, pick, view.conclusion.best]))
    if setup.validation == 0 or not (is_first or _is_open(view, pick)):
        return []
    planned = history.blocks_of(view.round.number, view.step)
    rivals = [r for r in dict.fromkeys(view.round.rivals.values()) if r not in field] * is_first
    if is_first:
        share = (setup.validation or 0) * view.total
        size = max(_least_runs(view) * (_SPARE if rivals else len(field) / 2), share / 3)
    else:
        size = max(_runs_in(planned) / 3, view.width)
    runs = int(max(0, min(runs, size, _share_left(view, pick))))
    spare = max(0, runs - max(2, len(field)) * max(MIN_PAIRS, len(setup.subdomains)))
    rival_cases = min(runs // 3, spare) // len(rivals) if rivals else 0
    had = [0] * len(setup.subdomains)
    for block in planned:
        if pick in block.candidates:  # the cases of a leader that it overtook are still fresh
            had[block.subdomain] += len(block.cases)
    room = [cases.validation_capacity - n for cases, n in zip(setup.cases, had, strict=True)]
    counts = levelling((runs - rival_cases * len(rivals)) // max(2, len(field)), had, room)
    blocks = []
    for subdomain, with_rivals in enumerate(levelling(rival_cases, had, counts)):
        cases = view.next_cases(subdomain, counts[subdomain])
        blocks.append(Block(subdomain, field + rivals, cases[:with_rivals]))
        blocks.append(Block(subdomain, field, cases[with_rivals:]))
    return [block for block in blocks if block.cases]


def head_start(view: View, leader: int, runs: int) -> list[Block]:
    """Validate the leader while the race ends, but keep a first sample for one that overtakes it.

    No choice rests on these runs, so they are as fresh as later ones.
    """
    least = _least_runs(view)
    spare = int(min(runs, _share_left(view, leader)) - least)
    # Named rivals meet only the first sample, and a small one would have no room for them.
    is_too_few = view.round.rivals and spare < least and leader not in being_validated(view)
    return [] if leader == BASELINE or is_too_few else validate(view, leader, spare)


def being_validated(view: View) -> list[int]:
    """This round's picks that have had cases, the latest last. A field's second is its pick."""
    fields = (block.candidates for block in view.history.blocks_of(view.round.number, "validate"))
    return [candidate for field in fields for candidate in field[:2]]


def reserve(view: View, leader: int) -> float:
    """The share of the round that the search must leave: what proving its leader seems to need."""
    earlier = 1.0 if view.round.reserve is None else view.round.reserve
    if view.step in ("survey", "evolve") or view.round.reserve is None:
        return _share_needed(view, leader)
    is_racing = view.step == "generalize" and view.round.stage and (view.pending or view.width == 1)
    if is_racing and leader != BASELINE and not being_validated(view):
        return min(earlier, _share_needed(view, leader))  # the race can use what is to spare
    return earlier


def _share_left(view: View, pick: int) -> float:
    """In runs. Those that the search has left do not raise a share that was given."""
    if not view.setup.validation or view.round.seconds or view.round.effort:
        return math.inf
    planned = view.history.blocks_of(view.round.number, "validate")
    return round(_share_needed(view, pick) * view.total) - _runs_in(planned)


def _share_needed(view: View, leader: int) -> float:
    setup, total, this = view.setup, max(view.total, 1), view.round
    if this.effort and (price := view.history.usual_effort(with_baseline=True) * setup.best_of):
        total = max(min(total, (this.effort - this.before.effort) / price), 1)  # in its own runs
    if setup.validation == 0:
        return 0.0
    if setup.validation:
        wanted: float = round(total * setup.validation)
    else:
        second_pick = _least_runs(view) * (view.width > NARROW)  # see `head_start`
        wanted = max(_SPARE * _least_runs(view), _runs_to_prove(view, leader)) + second_pick
        # While runs are pending, the evidence is about leaders that have long been overtaken.
        wanted = min(wanted, CEILING * max(total - len(view.pending), total / 2))
        wanted = min(wanted, _MOST_ROOTS * math.sqrt(total))
        wanted = max(wanted, min(_RUNS_TO_CLEAR * len(setup.subdomains), _MOST_TO_CLEAR * total))
        # An extension that is meant to settle a verdict must spend its runs on that.
        wanted = max(wanted, 0.75 * min(total, view.conclusion.needed.get("runs", 0)))
    field = 2 + (view.conclusion.best != BASELINE) + setup.others_validated
    most = (field + bool(view.round.rivals)) * sum(c.validation_capacity for c in setup.cases)
    return min(max(wanted, 2 * len(setup.subdomains)), most) / total


def most_pairs(view: View) -> float:
    """The most that validation may give each subdomain."""
    return max(
        2.0, (view.setup.validation or CEILING) * view.total / 2 / len(view.setup.subdomains)
    )


def needs_baseline(view: View) -> bool:
    """Whether evolution should run it beside the leader, because the reserve is still in doubt."""
    if view.setup.validation is not None:
        return False
    pairs = list(_leaders_evidence(view).subdomains.values())
    return scaled_gain(pairs).anytime_chance > 0.01


def _is_open(view: View, pick: int) -> bool:
    return pick not in (BASELINE, view.conclusion.best) and not judgement(view, pick).is_settled


def _runs_in(blocks: list[Block]) -> int:
    return sum(block.runs for block in blocks)


def _least_runs(view: View) -> float:
    return max(4 * MIN_PAIRS, 10 * len(view.setup.subdomains), 2.5 * math.sqrt(view.total))


def _runs_to_prove(view: View, leader: int) -> float:
    if leader == BASELINE:
        return 0.0
    if view.conclusion.best not in (BASELINE, leader):
        return CEILING * view.total  # two good heuristics are hard to part
    if view.step == "generalize":  # the race flatters its leader, hence the greater doubt
        blocks = map(view.history.complete, race_blocks(view, [BASELINE, leader], view.picking))
        evidence, doubt = evidence_for(view.history, list(blocks)), 3.0
    else:
        evidence, doubt = _leaders_evidence(view), 0.7
    pairs = sum(len(each.base) for each in evidence.subdomains.values())
    level = round_level(view.conclusion.tests)
    if pairs < _LEAST_PAIRS:
        return math.inf
    return 2 * pairs * growth_needed(evidence, view.setup.min_gain, level, doubt)


def _leaders_evidence(view: View) -> Evidence:
    """The leaders of the later heats against the baseline. Each led before it met its cases."""
    history, by_name = view.history, defaultdict(list)
    heats = [
        b for b in history.blocks_of(view.round.number, "evolve") if BASELINE in b.candidates[1:]
    ]
    for block in heats[len(heats) // 4 :]:
        pair = history.complete(block._replace(candidates=[BASELINE, block.candidates[0]]))
        by_name[view.setup.subdomains[block.subdomain].name].append(evidence_for(history, [pair]))

    def joined(tables: Sequence[Pairs | Measured]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        base, new = (np.concatenate([table[side] for table in tables]) for side in (0, 1))
        return base, new, np.arange(len(base))

    return Evidence(
        {n: Pairs(*joined([e.subdomains[n] for e in own])[:2]) for n, own in by_name.items()},
        {
            bound: {
                n: Measured(*joined([e.bounds[bound][n] for e in own]))
                for n, own in by_name.items()
            }
            for bound in view.setup.bounds
        },
    )


def levelling(total: int, had: Sequence[int], room: Sequence[float]) -> list[int]:
    """Share out the total so that those that have had least catch up, as far as they have room."""
    shares = np.zeros(len(had), int)
    while total > 0 and len(open_ := np.flatnonzero(shares < room)):
        neediest = open_[np.argsort((shares + had)[open_], kind="stable")[:total]]
        shares[neediest] += 1
        total -= len(neediest)
    return shares.tolist()
