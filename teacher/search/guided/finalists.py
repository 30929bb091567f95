"""Who goes on from evolution: each subdomain's specialists, and the pool for the race."""

from functools import partial
from itertools import chain

import numpy as np

from teacher.search.guided.centres import centres
from teacher.search.guided.polishing import polished
from teacher.search.guided.surrogate import Surrogate
from teacher.search.models.scores import gather, standard_scores
from teacher.search.parsimony import changed_parameters
from teacher.search.view import View
from teacher.storage.records import BASELINE, Candidate, State

_LARGEST_POOL = 40
_APART = 0.15  # generalists nearer than this, in the model's lengths, are not worth two places
_RESET_PASSES, _RESET_TRIALS = 3, 12


def specialists(surrogate: Surrogate, runners_up: int) -> dict[str, list[int]]:
    """For each subdomain, the centre of its best region, and so many of its best candidates."""
    view, found = surrogate.view, {}
    for subdomain in view.learning if surrogate.known else ():
        scores = surrogate.known_scores(subdomain)
        best = surrogate.ranking(scores)
        (centre,) = centres(surrogate, scores, best[:1])
        entrants = [view.enter(centre), *best[:runners_up]]
        found[str(subdomain)] = list(dict.fromkeys(map(view.simplified, entrants)))
    return found


def choose_pool(
    surrogate: Surrogate, state: State, runs: int, rng: np.random.Generator
) -> list[int]:
    """The baseline, generalists and each subdomain's specialist, as far as the runs allow."""
    view, known = surrogate.view, surrogate.view.candidates
    scores, given = surrogate.known_scores(), view.starters()
    best_known = surrogate.ranking(scores)[0]
    leader, *others = generalists(surrogate, scores, 3 + int(runs**0.5 / 5), rng)
    reduced = partial(minimal, surrogate)
    entrants = chain(
        # The first two also run as they are, in case the model has underrated one of their changes.
        [reduced(leader), leader, reduced(known[best_known]), known[best_known]],
        [known[given[surrogate.scores(view.heuristics(given)).argmin()]]],
        map(reduced, polished(surrogate) if view.space.formulas else ()),
        map(reduced, others[:1]),
        (known[best[0]] for best in state.specialists.values()),
        map(reduced, others[1:]),
    )
    pool = dict.fromkeys([BASELINE, view.conclusion.pick, view.conclusion.best, *_best_given(view)])
    cases = sum(min(3, view.setup.cases[subdomain].learning_capacity) for subdomain in view.picking)
    room = int(np.clip(runs // cases, 2, _LARGEST_POOL)) + len(pool) - 1
    while len(pool) < room and (entrant := next(entrants, None)):
        pool[view.simplified(view.enter(entrant))] = None
    return list(pool)


def minimal(surrogate: Surrogate, candidate: Candidate) -> Candidate:
    """With as many parameters at their defaults as the model hardly minds, the idlest first."""
    space, heuristic = surrogate.view.space, candidate.heuristic
    if candidate.origin in ("baseline", "start"):
        return candidate
    defaults = {name: gene.default for name, gene in space.items()}
    (own,) = surrogate.scores([heuristic])
    changes = len(changed_parameters(space, heuristic))
    for _ in range(_RESET_PASSES):
        names = [n for n in changed_parameters(space, heuristic) if n in surrogate.safe_defaults]
        if not names:
            break
        idlest = [names[index] for index in surrogate.reset_scores(heuristic, names).argsort()]
        counts = np.unique(np.linspace(1, len(names), min(len(names), _RESET_TRIALS), dtype=int))
        resets = ({name: defaults[name] for name in idlest[:count]} for count in counts)
        options = [h for reset in resets if (h := space.admit({**defaults, **heuristic, **reset}))]
        kept = np.array([len(changed_parameters(space, option)) for option in options])
        limits = own + surrogate.reset_tolerance(own, changes - kept)
        if not options or not (is_affordable := surrogate.scores(options) <= limits).any():
            break
        heuristic = options[np.flatnonzero(is_affordable)[-1]]
    return candidate._replace(heuristic=heuristic)


def _best_given(view: View) -> list[int]:
    """By its own first runs, because a smooth model overlooks one that is unlike its neighbours."""
    opening = next((b.blocks for b in view.history.batches if b.step == "evolve"), [])
    scores = standard_scores(gather(view.history, opening, np.inf))
    ran = [number for number in view.starters()[1:] if number in scores.candidate]
    return sorted(ran, key=lambda number: scores.score[scores.candidate == number].mean())[:1]


def generalists(
    surrogate: Surrogate, known_scores: np.ndarray, wanted: int, rng: np.random.Generator
) -> list[Candidate]:
    """The centres of different regions that could hold the best heuristic, the likeliest first."""
    shortlist = surrogate.ranking(known_scores)[:250]
    drawn = surrogate.most_promising(surrogate.view.heuristics(shortlist), 3 * wanted, 1.5, rng)
    middles = centres(surrogate, known_scores, [shortlist[index] for index in (0, *drawn)])
    points = surrogate.points([middle.heuristic for middle in middles])
    apart: list[int] = []
    for index, point in enumerate(points):
        if (np.linalg.norm(points[apart] - point, axis=1) > _APART).all():
            apart.append(index)
    return [middles[index] for index in apart[:wanted]]
