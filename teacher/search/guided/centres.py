"""The middle of a good region. It is a safer guess than the region's best-looking point.

That point owes its place partly to noise, and often lies at a bound or next to a cliff. An average
of many good points has little noise left, and keeps a margin for subdomains that were never seen.
"""

from collections.abc import Sequence

import numpy as np

from teacher.search.guided.surrogate import Model
from teacher.search.proposers.genetic import parameter_positions
from teacher.space import Categorical
from teacher.storage.records import Candidate

_MEMBERS = 250
_TEMPERATURE = 0.2  # a candidate whose score is this much worse counts 1/e as much
_REACH = 3.0  # and so does one at this squared distance
_SHIFTS = 4


def centres(model: Model, known_scores: np.ndarray, starts: Sequence[int]) -> list[Candidate]:
    """For each starting candidate, the middle of the good region around it, by mean shift."""
    search, space = model.search, model.search.space
    if all(isinstance(gene, Categorical) for gene in space.parameters.values()):
        return [search.history.candidates[start] for start in starts]
    best = known_scores.argsort(kind="stable")[:_MEMBERS]
    members = search.heuristics(model.known[index] for index in best)
    points, fitness = model.points(members), -known_scores[best] / _TEMPERATURE
    positions, is_active = parameter_positions(space, members)
    found = []
    for start, here in zip(starts, model.points(search.heuristics(starts)), strict=True):
        for _ in range(_SHIFTS):
            logits = fitness - ((points - here) ** 2).sum(axis=1) / _REACH
            weights = np.exp(logits - logits.max())
            here = weights @ points / weights.sum()
        # Formulas have no average, so the weightiest member lends its own.
        anchor = int(weights.argmax())
        votes = weights[:, None] * (is_active + 1e-9)
        values = {name: members[anchor].get(name, gene.default) for name, gene in space.items()}
        for column, (name, gene) in enumerate(space.parameters.items()):
            middle = _commonest if isinstance(gene, Categorical) else np.average
            position = middle(positions[:, column], weights=votes[:, column])
            values[name] = gene.values_at(np.array([position]))[0]
        centre = space.admit(values)
        parents = tuple(dict.fromkeys([start, model.known[best[anchor]]]))
        fallback = search.history.candidates[start]
        found.append(fallback if centre is None else Candidate(centre, "centre", parents))
    return found


def _commonest(positions: np.ndarray, weights: np.ndarray) -> float:
    distinct, which = np.unique(positions, return_inverse=True)
    return distinct[np.bincount(which, weights).argmax()]
