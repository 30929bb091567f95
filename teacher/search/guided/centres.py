"""The middle of a good region. It is a safer guess than the region's best-looking point.

That point owes its place partly to noise, and often lies at a bound or next to a cliff. An average
of many good points has little noise left, and keeps a margin for subdomains that were never seen.
"""

from collections.abc import Sequence

import numpy as np

from teacher.search.guided.surrogate import Surrogate
from teacher.search.models.features import parameter_positions
from teacher.space import Categorical
from teacher.storage.records import Candidate

_MEMBERS = 250
_TEMPERATURE = 0.2  # a candidate whose score is this much worse counts 1/e as much
_REACH = 3.0  # and so does one at this squared distance
_SHIFTS = 4


def centres(
    surrogate: Surrogate, known_scores: np.ndarray, starts: Sequence[int]
) -> list[Candidate]:
    """For each starting candidate, the middle of the good region around it, by mean shift."""
    view, space = surrogate.view, surrogate.view.space
    if all(isinstance(gene, Categorical) for gene in space.parameters.values()):
        return [view.candidates[start] for start in starts]
    best = known_scores.argsort(kind="stable")[:_MEMBERS]
    members = view.heuristics(surrogate.known[index] for index in best)
    points, fitness = surrogate.points(members), -known_scores[best] / _TEMPERATURE
    positions, is_active = parameter_positions(space, members)
    found = []
    for start, here in zip(starts, surrogate.points(view.heuristics(starts)), strict=True):
        for _ in range(_SHIFTS):
            logits = fitness - ((points - here) ** 2).sum(axis=1) / _REACH
            weights = np.exp(logits - logits.max())
            here = weights @ points / weights.sum()
        # Formulas have no average, so the weightiest member lends its own.
        anchor = int(weights.argmax())
        votes = weights[:, None] * (is_active + 1e-9)
        values = {name: members[anchor].get(name, gene.default) for name, gene in space.items()}
        for column, (name, gene) in enumerate(space.parameters.items()):
            if name in space.conditions and not is_active[:, column].any():
                continue
            middle = _commonest if isinstance(gene, Categorical) else np.average
            position = middle(positions[:, column], weights=votes[:, column])
            values[name] = gene.values_at(np.array([position]))[0]
        centre = space.admit(values)
        parents = tuple(dict.fromkeys([start, surrogate.known[best[anchor]]]))
        fallback = view.candidates[start]
        found.append(fallback if centre is None else Candidate(centre, "centre", parents))
    return found


def _commonest(positions: np.ndarray, weights: np.ndarray) -> float:
    distinct, which = np.unique(positions, return_inverse=True)
    return distinct[np.bincount(which, weights).argmax()]
