"""The best formulas that the model knows of at each length, run or not."""

from collections.abc import Mapping

from teacher.formula import Expression
from teacher.search.behaviour import Behaviour, prunings
from teacher.search.guided.surrogate import Surrogate
from teacher.search.parsimony import best_by_length
from teacher.space import Heuristic
from teacher.storage.records import Candidate

_MOST_CUTS, _LENGTHS = 12, 5


def polished(surrogate: Surrogate) -> list[Candidate]:
    """The best heuristic that is known or can be cut from it, and then ever shorter ones."""
    view = surrogate.view
    ranking = surrogate.ranking(surrogate.known_scores())
    known = view.heuristics(best_by_length(view.heuristics(ranking), ranking) or ranking[:1])
    met = dict(zip(known, surrogate.scores(known).tolist(), strict=True))
    parent = known[0]
    for _ in range(_MOST_CUTS):
        if not (options := pruned(view.catalogue.behaviours, parent)):
            break
        met |= zip(options, surrogate.scores(options).tolist(), strict=True)
        parent = min(options, key=met.__getitem__)
    best_first = sorted(met, key=met.__getitem__)
    places = best_by_length(best_first, range(len(met)))[:_LENGTHS]
    return [Candidate(best_first[place], "polished", (ranking[0],)) for place in places]


def pruned(behaviours: Mapping[str, Behaviour], heuristic: Heuristic) -> list[Heuristic]:
    """With one part of one formula cut out. Without its reduction, a matrix may not fit."""
    cuts = (
        (name, Expression(expression.formula, tree))
        for name, expression in heuristic.formulas.items()
        for tree in prunings(expression.tree)
    )
    return [
        Heuristic({**heuristic, name: cut})
        for name, cut in cuts
        if cut.size < heuristic[name].size and cut.size <= cut.formula.max_size
        if behaviours[name].probes.can_run(cut.tree)
    ]
