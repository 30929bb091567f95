"""Who enters the guided method's race on all subdomains."""

import numpy as np

from teacher.formula import Expression
from teacher.search.guided.centres import centres
from teacher.search.guided.surrogate import Model
from teacher.search.models.scores import gather
from teacher.search.shortening import shorter_forms
from teacher.search.view import Search
from teacher.space import Heuristic
from teacher.storage.records import BASELINE, Candidate

_LARGEST_POOL = 40
_APART = 0.15  # generalists nearer than this, in the model's lengths, are not worth two places
_CUTS = (1, 0.7, 0.5, 0.35)  # the best shortening within each share of the length is raced


def choose_pool(model: Model, runs: int) -> list[int]:
    """The baseline, generalists and each subdomain's specialist, as far as the runs allow."""
    search, known = model.search, model.search.history.candidates
    room = int(np.clip(runs // len(search.picking) // 3, 2, _LARGEST_POOL))
    (scores,) = model.known_scores()
    best_known = model.ranking(scores)[0]
    given = search.starters()
    likeliest_given = given[model.scores(search.heuristics(given)).argmin()]
    leader, *others = generalists(model, scores, wanted=3 + int(runs**0.5 / 5))
    best_given = _best_given(search, given)
    room += len(best_given)
    entrants = [
        *best_given,
        leader,
        known[best_known],
        known[likeliest_given],
        *shortenings(model, best_known),
        *others[:1],
        *(known[best[0]] for best in search.round.verified.values()),
        *others[1:],
    ]
    pool = {search.identity(search.space.default): BASELINE}
    for entrant in entrants:
        if len(pool) < room and (identity := search.identity(entrant.heuristic)) not in pool:
            pool[identity] = search.simplified(search.enter(entrant))
    return list(pool.values())


def _best_given(search: Search, given: list[int]) -> list[Candidate]:
    """By its own first runs, because a smooth model overlooks one that is unlike its neighbours."""
    opening = next((b.blocks for b in search.history.batches if b.step == "evolve"), [])
    evidence = gather(search.history, opening, most=search.history.runs)
    ran = [number for number in given[1:] if number in evidence.candidate]
    ran.sort(key=lambda number: evidence.score[evidence.candidate == number].mean())
    return [search.history.candidates[number] for number in ran[:1]]


def generalists(model: Model, known_scores: np.ndarray, wanted: int) -> list[Candidate]:
    """The centres of different regions that could hold the best heuristic, the likeliest first."""
    shortlist = model.ranking(known_scores)[:250]
    drawn = model.most_promising(model.search.heuristics(shortlist), 3 * wanted, boldness=1.5)
    middles = centres(model, known_scores, [shortlist[index] for index in (0, *drawn)])
    points = model.points([middle.heuristic for middle in middles])
    apart: list[int] = []
    for index, point in enumerate(points):
        if (np.linalg.norm(points[apart] - point, axis=1) > _APART).all():
            apart.append(index)
    return [middles[index] for index in apart[:wanted]]


def shortenings(model: Model, candidate: int) -> list[Candidate]:
    """Cut a candidate's formulas down, always where the model minds least. Some forms on the way.

    The model underrates what is far from its evidence, so deep cuts get places of their own.
    """
    search, met = model.search, dict[Heuristic, float]()
    heuristic = whole = search.heuristic(candidate)
    while options := [
        Heuristic({**heuristic, name: Expression(behaviour.formula, tree)})
        for name, behaviour in search.behaviours.items()
        if name in heuristic
        for tree in shorter_forms(behaviour, heuristic[name].tree)
    ]:
        scores = model.scores(options)
        heuristic = options[scores.argmin()]
        if _fits(heuristic):
            met[heuristic] = scores.min()
    best_first = sorted(met, key=met.__getitem__)
    within = ([f for f in best_first if f.nodes <= share * whole.nodes] for share in _CUTS)
    return [Candidate(forms[0], "offspring", (candidate,)) for forms in within if forms]


def _fits(heuristic: Heuristic) -> bool:
    """A default may be past its size limit, but nothing that is made from it may."""
    formulas = heuristic.formulas.values()
    return all(f.size <= f.formula.max_size or f == f.formula.default for f in formulas)
