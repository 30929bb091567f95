"""The best formulas that the model knows of at each length, run or not."""

import numpy as np

from teacher.formula import Expression
from teacher.formula.tree import size
from teacher.search.behaviour import prunings
from teacher.search.guided.surrogate import Surrogate
from teacher.search.parsimony import best_by_length
from teacher.search.proposers.steering import LITTER, steered
from teacher.space import Heuristic
from teacher.storage.records import Candidate

_ROUNDS = 32
_CUTS = (0.7, 0.5, 0.35, 0.2)  # the best within each share of the best one's length is raced


def polished(surrogate: Surrogate, rng: np.random.Generator) -> list[Candidate]:
    """The best heuristic after a climb on the model alone, then ever shorter ones.

    A run candidate owes its rank partly to luck, and its constants partly to exploration.
    """
    view, behaviours = surrogate.view, surrogate.view.catalogue.behaviours
    ranking = surrogate.ranking(known_scores := surrogate.known_scores())
    known = dict(zip(surrogate.known, known_scores.tolist(), strict=True))
    seeds = best_by_length(view.heuristics(ranking), ranking) or ranking[:1]
    met = {view.heuristic(number): known[number] for number in seeds}

    def best_within(share: float) -> Heuristic:
        most = share * min(met, key=met.__getitem__).nodes
        return min(met, key=lambda h: (max(h.nodes, most), met[h]))

    for turn in range(_ROUNDS):
        parent = best_within(1 if turn < _ROUNDS / 2 else _CUTS[turn % len(_CUTS)])
        options = steered(behaviours, parent, surrogate.slopes(parent), LITTER, 0.2, rng)
        if turn % 6 == 5:
            options += _pruned(best_within(1)) + _pruned(parent)
        met |= zip(options, surrogate.scores(options).tolist(), strict=True)
    found = dict.fromkeys(map(best_within, (1, *_CUTS)))
    return [Candidate(heuristic, "polished", (ranking[0],)) for heuristic in found]


def _pruned(heuristic: Heuristic) -> list[Heuristic]:
    return [
        Heuristic({**heuristic, name: Expression(expression.formula, tree)})
        for name, expression in heuristic.formulas.items()
        for tree in prunings(expression.tree)
        if size(tree) <= expression.formula.max_size
    ]
