"""Problems in which one heuristic is not enough, or two measures pull against each other."""

import random
from functools import partial

from teacher import Outcome, Problem, Real, Space, Subdomain, read_text


def uniform(low, high, seed):
    return random.Random(seed).uniform(low, high)


class Sides(Problem):
    """An instance is a number. Below 0.5 the best x is 0.15, and above it 0.85."""

    space = Space({"x": Real(0, 1, default=0.4)})

    def __init__(self, optima=(0.15, 0.85)):
        self.optima = optima

    def subdomains(self):
        return [
            Subdomain("low", partial(uniform, 0, 0.5)),
            Subdomain("high", partial(uniform, 0.5, 1)),
        ]

    def cost(self, heuristic, instance, seed):
        luck = random.Random(f"{seed} {heuristic['x']}").lognormvariate(0, 0.03)
        return (1 + 8 * (heuristic["x"] - self.optima[instance > 0.5]) ** 2) * luck

    def solve(self, heuristic, instance, seed):
        return Outcome(self.cost(heuristic, instance, seed), solution=heuristic["x"])

    def read(self, path):
        return [float(line) for line in read_text(path).split()]


class Featured(Sides):
    """The same in one subdomain, with a feature that tells the sides apart."""

    def subdomains(self):
        return [Subdomain("all", partial(uniform, 0, 1))]

    def features(self, instance):
        return {'the "side" */': instance, "noise": random.Random(instance).random()}


class Hurried(Sides):
    """More effort x buys a lower cost. Only y = 0.7 is on the front, where cost = 1 + 1 / time."""

    space = Space({"x": Real(0, 1, default=0.5), "y": Real(0, 1, default=0.2)})
    objective = "cost", "time"

    def truth(self, heuristic):
        time = 0.2 * 25 ** heuristic["x"]
        return 1 + 1 / time + 2 * (heuristic["y"] - 0.7) ** 2, time

    def solve(self, heuristic, instance, seed):
        luck, size = random.Random(f"{seed} {heuristic.json()}"), 1 + 9 * (instance > 0.5)
        cost, time = (size * x * luck.lognormvariate(0, 0.03) for x in self.truth(heuristic))
        return {"cost": cost, "time": time}
