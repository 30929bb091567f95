"""Good formulas that behave unlike each other. The very best are mostly variants of the leader."""

import numpy as np

from teacher.search.guided.surrogate import Surrogate


def niche_leaders(surrogate: Surrogate, ranking: list[int]) -> list[int]:
    """Of the best third, each that is further from all better ones than most are from the best."""
    best = ranking[: len(ranking) // 3 + 1]
    points = surrogate.points(surrogate.view.heuristics(best))
    radius, kept = np.median(np.linalg.norm(points - points[0], axis=1)), [0]
    for index, point in enumerate(points):
        if (np.linalg.norm(points[kept] - point, axis=1) > radius).all():
            kept.append(index)
    return [best[index] for index in kept]
