"""Small, fast problems whose answers are known."""

import random
from functools import partial

import numpy as np

from teacher import Formula, Outcome, Problem, Real, Space, Subdomain, read_text


def scaled_size(scale, seed):
    return scale * random.Random(seed).uniform(1, 2)


class Planted(Problem):
    """A noisy bowl with its bottom at `optimum`. An instance is a number that scales the cost."""

    space = Space({"x": Real(0, 1, default=0.1), "y": Real(0, 1, default=0.9)})
    optimum = {"x": 0.7, "y": 0.3}
    heuristics = {"optimum": optimum}
    budget = 400

    def __init__(self, spread=0.05):
        self.spread = spread

    def subdomains(self):
        return [
            Subdomain("small", partial(scaled_size, 1)),
            Subdomain("medium", partial(scaled_size, 1e3)),
            Subdomain("large", partial(scaled_size, 1e6), role="test"),
        ]

    def solve(self, heuristic, instance, seed):
        distance = sum((heuristic[name] - best) ** 2 for name, best in self.optimum.items())
        # Each heuristic has luck of its own, so pairing cases does not cancel the noise.
        luck = random.Random(f"{seed} {heuristic['x']} {heuristic['y']}")
        return instance * (1 + distance) * luck.lognormvariate(0, self.spread)

    def read(self, path):
        return [float(line) for line in read_text(path).split()]


class AllEqual(Planted):
    """No heuristic is better than another, though each has luck of its own."""

    optimum = {}
    heuristics = {}

    def __init__(self, spread=0.3):
        super().__init__(spread)


def random_jobs(count, seed):
    return np.random.default_rng(seed).integers(1, 20, (2, count)).astype(float)


class Dispatcher(Problem):
    """Weighted completion time on one machine, where `weight / time` is optimal (Smith's rule)."""

    space = Space({"priority": Formula(["weight", "time"], default="weight", use="rank")})
    heuristics = {"Smith": {"priority": "weight / time"}}
    noise = "none"
    budget = 400

    def subdomains(self):
        return [
            Subdomain("few", partial(random_jobs, 8)),
            Subdomain("more", partial(random_jobs, 15)),
            Subdomain("many", partial(random_jobs, 40), role="test"),
        ]

    def solve(self, heuristic, instance, seed):
        weight, time = instance
        order = np.argsort(-heuristic["priority"](weight=weight, time=time), kind="stable")
        return Outcome(float(weight[order] @ np.cumsum(time[order])), solution=order)

    def read(self, path):
        """A line for each job: its weight and its time."""
        return [np.array([line.split() for line in read_text(path).splitlines()], float).T]
