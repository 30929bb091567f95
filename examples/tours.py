"""Learn to build tours from the distance matrix alone: the tutorial in docs/tours.md."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from teacher import Formula, Problem, Space, Subdomain, learn


def random_distances(cities, seed):
    points = np.random.default_rng(seed).random((cities, 2))
    return cdist(points, points)


class Tours(Problem):
    rule = Formula(["away", "home"], matrices=["between"], default="-away", use="choice")
    space = Space({"rule": rule})
    noise = "none"

    def subdomains(self):
        return [Subdomain(f"{n} cities", partial(random_distances, n)) for n in (50, 100)]

    def solve(self, heuristic, distances, seed):
        city, length, left = 0, 0.0, np.arange(1, len(distances))
        while len(left):
            away, home = distances[city, left], distances[0, left]
            between = distances[left][:, left]
            best = heuristic["rule"](away=away, home=home, between=between).argmax()
            city, length, left = left[best], length + away[best], np.delete(left, best)
        return length + distances[city, 0]


if __name__ == "__main__":
    print(learn(Tours(), budget=12_000, seed=0, path="tours"))
