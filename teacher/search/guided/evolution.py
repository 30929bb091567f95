"""One generation of the guided method: its size, its members, and where each one runs."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from teacher.search.guided.surrogate import WINDOW, Model
from teacher.search.view import Search
from teacher.storage.records import Block, Candidate

HEAT = 20  # rivals on one case; one run's worth of each heat goes on learning the case's luck
BROOD = 400
_SINGLE_RUNS = 1200  # beyond so many runs, more replicates do more than more candidates
# Drawing with doubled doubt maps a noisy plateau. Formulas need the pressure of selection more.
BOLDNESS, FORMULA_BOLDNESS = 2.0, 1.0
_BRED = ("random", "offspring")


class Size(NamedTuple):
    runs: int
    candidates: int


def generation_size(search: Search, runs_left: int) -> Size | None:
    """The next generation's, from the runs that evolution has in all. None when it is over."""
    stage = search.round.stage
    total = search.history.runs - search.round.runs_before + runs_left
    capacity = max(search.setup.cases[s].learning_capacity for s in search.learning)
    replicates = min(capacity, max(1, (total / _SINGLE_RUNS) ** 0.75))
    usual = (24 if search.space.formulas else 13) * max(1, total / _SINGLE_RUNS) ** 0.15
    generations = max(usual, total / replicates / (WINDOW / 2))
    generations = max(2, int(min(generations, total / max(12, search.setup.width))))
    if runs_left < 4 or stage >= 2 * generations:
        return None
    is_opening = not stage and not search.round.number and generations > 3
    runs = max(4, runs_left * (1 + is_opening) // max(1, generations - stage))
    candidates = int(np.clip(runs / round(replicates), 2, WINDOW))
    if search.setup.start and not stage and not search.round.number:
        # Every given heuristic gets a run, though each heat gives a place to the leader.
        candidates = max(candidates, min(int(1.12 * len(search.setup.start)) + 3, runs_left // 2))
        runs = min(runs_left, max(runs, candidates + 2 * candidates // HEAT))
    return Size(runs, candidates)


def heat_count(candidates: int, subdomains: int) -> int:
    """Heats shrink to half size to reach more subdomains, lest one of them lead the search off."""
    return max(1, candidates // HEAT, min(subdomains, 2 * candidates // HEAT))


def first_generation(search: Search, count: int) -> list[Candidate]:
    """The given heuristics, some of their mutants, and random ones."""
    given = {number: search.heuristic(number) for number in search.starters()}
    near = search.novel(search.breeder.offspring(given, 2 * count + 20, search.rng))
    far = search.novel(search.breeder.random(2 * count + 200, search.rng))
    # In a large space, a random point is seldom a match for the defaults' neighbours.
    mutants = count // (2 if search.space.formulas or len(search.space) > 12 else 6)
    others = [*near[:mutants], *far, *near[mutants:]]
    return [*(search.history.candidates[number] for number in given), *others][:count]


def next_generation(model: Model, homes: Sequence[int], count: int) -> list[Candidate]:
    """Breed in each subdomain; the model chooses among all the offspring and their parents."""
    search, subdomains = model.search, list(dict.fromkeys(homes))
    overall, *at_home = map(model.ranking, model.known_scores(subdomains))
    search.round.pick = overall[0]
    size = int(np.clip(len(overall) // (12 if search.space.formulas else 5), 4, 40))
    brood = max(BROOD, 2 * count)
    offspring = search.breeder.random(brood // 10, search.rng)
    for subdomain, own in zip(subdomains, at_home, strict=True):
        # Migration: the best over all subdomains live beside the subdomain's own best.
        by_rank = (member for pair in zip(overall, own, strict=True) for member in pair)
        population = list(dict.fromkeys(by_rank))[:size]
        search.progress.populations[str(subdomain)] = population
        parents = {member: search.heuristic(member) for member in population}
        offspring += search.breeder.offspring(parents, brood // len(subdomains), search.rng)
    options = search.novel(offspring)
    if len(options) < count:  # the space is small, so even one that lost its place must be tried
        seen, known = set(model.known), enumerate(search.history.candidates)
        options += [c for n, c in known if n not in seen and c.origin in _BRED][:count]
    veterans = overall[: max(size, count // 4, count - len(options))]
    options += [search.history.candidates[number] for number in veterans]
    boldness = FORMULA_BOLDNESS if search.space.formulas else BOLDNESS
    chosen = model.most_promising([option.heuristic for option in options], count, boldness)
    return [options[index] for index in chosen]


def deal(search: Search, members: list[int], homes: list[int], runs: int) -> list[Block]:
    """A heat in each home. The leader joins every large one, which ties their scales together."""
    blocks = []
    for turn, subdomain in enumerate(homes):
        field = members[turn :: len(homes)] if len(members) >= 4 * len(homes) else members
        if len(field) >= HEAT / 2:
            field = [search.round.pick, *field[:-1]]
        field = list(dict.fromkeys(field))
        if len(field) > 1:
            replicates = max(runs // (len(homes) - turn) // len(field), int(runs >= len(field)))
            blocks.append(Block(subdomain, field, search.next_cases(subdomain, replicates)))
            runs -= blocks[-1].runs
    return [block for block in blocks if block.cases]


def take_turns(shares: dict[int, float], had: dict[int, float], count: int) -> list[int]:
    """The next `count` turns, so that each subdomain's total stays in proportion to its share."""
    queue = [(had[subdomain] / share, -share, subdomain) for subdomain, share in shares.items()]
    heapq.heapify(queue)
    turns = []
    for _ in range(count):
        due, priority, subdomain = queue[0]
        heapq.heapreplace(queue, (due + 1 / shares[subdomain], priority, subdomain))
        turns.append(subdomain)
    return turns
