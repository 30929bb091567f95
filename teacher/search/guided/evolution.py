"""One generation of the guided method: its size, its members, and where each one runs."""

import heapq
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from teacher.search.guided.niches import niche_leaders
from teacher.search.guided.surrogate import WINDOW, Surrogate
from teacher.search.parsimony import best_by_length
from teacher.search.proposers.genetic import Breeder
from teacher.search.proposers.proposer import Parents, Proposer, proposals
from teacher.search.view import View
from teacher.stats.costs import UNSOLVED
from teacher.storage.records import BASELINE, Block

HEAT = 20  # rivals on one case; one run's worth of each goes on its block effect
BROOD = 400
_BROOD_GENES = 40_000  # in a whole brood, since breeding and encoding cost by the gene
_SINGLE_RUNS = 1600  # beyond so many runs, more replicates do more than more candidates
# Formulas take longer to breed, and one case may favour a whole kind of them.
_FORMULA_HEAT, _FORMULA_BROOD, _SINGLE_FORMULA_RUNS = 10, 210, 1000
_LEAST_GENERATION = 12
_OPENING = 0.1
_REPLAYS = 3  # one heat in so many meets a case that some candidates have failed on


class Size(NamedTuple):
    runs: int
    candidates: int


def is_opening(view: View) -> bool:
    """Whether the study is still in its initial design, which no model chooses."""
    planned = sum(block.runs for block in view.history.blocks_of(None, "evolve"))
    return not planned or (not view.round.number and planned < _OPENING * view.total * 0.8)


def generation_size(view: View, runs_left: int, generations: int) -> Size:
    capacity = max(view.setup.cases[s].learning_capacity for s in view.learning)
    single = _SINGLE_FORMULA_RUNS if view.space.formulas else _SINGLE_RUNS
    replicates = round(min(capacity, max(1, (view.total / single) ** 0.75)))
    runs = min(view.total / generations, WINDOW / 2 * replicates)
    runs = max(runs, _LEAST_GENERATION, min(view.width, view.total / 4))
    is_first = not view.round.stage and not view.round.number
    if is_first:
        runs = max(runs, min(_OPENING * view.total, WINDOW / 2 * replicates))
    runs = runs_left if runs_left < 1.4 * runs else int(runs)
    replicates = min(replicates, runs // _LEAST_GENERATION or 1)
    candidates = int(np.clip(runs / replicates, 2, WINDOW))
    if view.setup.start and is_first:
        # Every given heuristic gets a run, though each heat gives places to the baseline.
        candidates = max(candidates, min(int(1.25 * len(view.setup.start)) + 3, runs_left // 2))
        runs = min(runs_left, max(runs, candidates + 2 * candidates // _heat(view)))
    return Size(runs, candidates)


def next_homes(view: View, mix: np.ndarray, candidates: int) -> list[int]:
    """A subdomain for each heat, so that each keeps its share of those that the model sees.

    Heats shrink to half size to reach more subdomains, lest one of them lead the search off.
    """
    # A bound is relative to the baseline, which more heats measure more often.
    wanted = candidates if view.setup.bounds else len(view.learning)
    count = max(1, candidates // _heat(view), min(wanted, 2 * candidates // _heat(view)))
    memory = max(WINDOW // HEAT, 2 * len(view.learning))
    if view.space.formulas:
        # Making up for the past fills whole generations with one subdomain. Formulas then drift to
        # suit it, and their inputs are sampled from it alone.
        memory = 2 * len(view.learning) * (count < len(view.learning))
    recent = islice(view.history.latest_blocks(), memory)
    had = Counter(block.subdomain for block in recent if len(block.candidates) > 1)
    return take_turns({s: mix[s] for s in view.learning}, had, count)


def first_generation(
    view: View, proposers: Sequence[Proposer], count: int, rng: np.random.Generator
) -> list[int]:
    """The given heuristics, some of their mutants, and random ones."""
    given = Parents(view, view.starters())
    near = view.novel(c for each in proposers for c in proposals(each, given, 2 * count + 20, rng))
    near = [near[index] for index in rng.permutation(len(near))]
    near.sort(key=lambda candidate: candidate.heuristic.nodes)
    far = view.novel(Breeder(given).random(2 * count + 20, rng))
    # In a large space, a random point is seldom a match for the defaults' neighbours.
    mutants = int(count * (0.5 if view.space.formulas or len(view.space) > 12 else 1 / 6))
    unrun = [] if view.round.stage else given.ids[:count]
    others = [*near[:mutants], *far, *near[mutants:]][: count - len(unrun)]
    return list(dict.fromkeys([*unrun, *map(view.enter, others)])) or given.ids


def next_generation(
    surrogate: Surrogate,
    proposers: Sequence[Proposer],
    homes: Sequence[int],
    count: int,
    boldness: float,
    rng: np.random.Generator,
) -> list[int]:
    """Breed in each subdomain; the model chooses among all the offspring and their parents."""
    view, subdomains = surrogate.view, list(dict.fromkeys(homes))
    overall = surrogate.ranking(surrogate.known_scores())
    size = int(np.clip(len(overall) // (12 if view.space.formulas else 5), 4, 40))
    short = best_by_length(view.heuristics(overall), overall)
    unlike = niche_leaders(surrogate, overall) if view.space.formulas else []
    usual = _FORMULA_BROOD if view.space.formulas else BROOD
    usual = min(usual, _BROOD_GENES // len(view.space))
    brood = max(min(usual, 15 * count), 2 * count) // len(subdomains) // len(proposers) + 1
    offspring = []
    for subdomain in subdomains:
        # Migration: the best over all subdomains live beside the subdomain's own best.
        own = surrogate.ranking(surrogate.known_scores(subdomain))
        ranks = zip_longest(overall, unlike, own, short)
        by_rank = (m for each in ranks for m in each if m is not None)
        parents = Parents(view, list(dict.fromkeys(by_rank))[:size], surrogate.slopes)
        offspring += [c for each in proposers for c in proposals(each, parents, brood, rng)]
    new = view.novel(offspring)
    veterans = overall[: max(size, count // 4, count - len(new))]
    veterans += [member for member in short if member not in veterans]
    if len(new) < count:  # the space is small, so even one that has left the window must be tried
        veterans += _forgotten(surrogate)[:count]
    options = [*view.heuristics(veterans), *(candidate.heuristic for candidate in new)]
    # A user's proposer may know what no model can, so each gets one place for certain.
    users = {c.origin: n for n, c in enumerate(new, len(veterans)) if not c.parents}
    certain = [n for origin, n in users.items() if origin != "random"][: count // 2]
    chosen = [*dict.fromkeys(certain + surrogate.most_promising(options, count, boldness, rng))]
    del chosen[count:]
    return [
        veterans[i] if i < len(veterans) else view.enter(new[i - len(veterans)]) for i in chosen
    ]


def deal(
    view: View, members: list[int], anchors: list[int], homes: list[int], runs: int
) -> list[Block]:
    """A heat in each home. The anchors, led by the leader, join every large one."""
    blocks = []
    for turn, subdomain in enumerate(homes):
        field = members[turn :: len(homes)] if len(members) >= 4 * len(homes) else members
        if len(field) >= _heat(view) / 2:
            others = [member for member in field if member not in anchors]
            field = [*anchors, *others[: len(field) - len(anchors)]]
        field = list(dict.fromkeys(field if len(field) > 1 else [*anchors, *field]))
        if len(field) > 1:
            replicates = max(runs // (len(homes) - turn) // len(field), int(runs >= len(field)))
            is_replay = (view.round.stage + turn) % _REPLAYS == 0 and replicates > 0
            cases = telling_cases(view, subdomain)[view.round.stage % 2 :][: int(is_replay)]
            cases += view.next_cases(subdomain, replicates - len(cases))
            blocks.append(Block(subdomain, field, list(dict.fromkeys(cases))))
            runs -= blocks[-1].runs
    return [block for block in blocks if block.cases]


def telling_cases(view: View, subdomain: int) -> list[int]:
    """The latest cases on which some rivals finished and others gave no result, or all did."""
    found: dict[int, None] = {}
    blocks = (b for b in view.history.latest_blocks() if b.subdomain == subdomain)
    for block in blocks if view.history.failures else ():
        severity = view.history.table(block._replace(candidates=[BASELINE, *block.candidates]))[1]
        is_telling = (severity >= UNSOLVED).any(axis=0) & (severity[0] < UNSOLVED)
        found |= dict.fromkeys(np.array(block.cases)[is_telling].tolist())
        if len(found) > 1:
            break
    return [case for case in found if case < view.learning_cases_used[subdomain]][:2] * 2


def _forgotten(surrogate: Surrogate) -> list[int]:
    seen = {*surrogate.known, *surrogate.view.history.rejected}
    known = enumerate(surrogate.view.candidates)
    return [n for n, candidate in known if n not in seen and candidate.origin != "rival"]


def take_turns(shares: dict[int, float], had: Counter[int], count: int) -> list[int]:
    """The next `count` turns, so that each subdomain's total stays in proportion to its share."""
    queue = [(had[subdomain] / share, -share, subdomain) for subdomain, share in shares.items()]
    heapq.heapify(queue)
    turns = []
    for _ in range(count):
        due, priority, subdomain = queue[0]
        heapq.heapreplace(queue, (due + 1 / shares[subdomain], priority, subdomain))
        turns.append(subdomain)
    return turns


def _heat(view: View) -> int:
    return _FORMULA_HEAT if view.space.formulas else HEAT
