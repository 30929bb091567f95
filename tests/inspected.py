"""Problems with something planted for the analyses to find, and studies of them."""

import random
from functools import cache, partial

import numpy as np

from teacher import Categorical, Formula, Integer, Problem, Real, Space, Subdomain, learn
from toys import Dispatcher, Planted, random_jobs, scaled_size

ODD_NAMES = ["<script>alert(1)</script>", "=1+1", "a_b$", "λ", r"$\oops$ 50% & {名}"]


def instance_with_optimum(optima, scale, seed):
    return random.Random(seed).choice(optima), scaled_size(scale, seed)


class Groups(Planted):
    """A bowl in x whose bottom depends on the subdomain. y changes nothing."""

    heuristics = {}
    budget = None

    def __init__(self, optima=(0.15, 0.15, 0.85, 0.85), spread=0.05):
        self.optima, self.spread = optima, spread

    def subdomains(self):
        return [
            Subdomain(f"s{index}", partial(instance_with_optimum, [optimum], 10 ** (index % 4)))
            for index, optimum in enumerate(self.optima)
        ]

    def solve(self, heuristic, instance, seed):
        optimum, size = instance
        luck = random.Random(f"{seed} {heuristic['x']} {heuristic['y']}")
        return (
            size * (1 + 2 * (heuristic["x"] - optimum) ** 2) * luck.lognormvariate(0, self.spread)
        )


class Listed(Groups):
    """The same on lists. The instances of "mixed" take turns at having each of the optima."""

    def subdomains(self):
        optima = self.optima * 16
        return [
            Subdomain("plain", [(optima[0], 1 + number / 16) for number in range(16)]),
            Subdomain("mixed", [(optima[number], 2 + number / 16) for number in range(16)]),
        ]


class Drifting(Problem):
    """Only x matters, but the machine speeds up, and a case's first run warms a cache."""

    space = Space({name: Real(0, 1, default=0.9) for name in "xab"})
    noise, drift = "timed", 0.9997

    def __init__(self):
        self.calls, self.warm = [], set()

    def subdomains(self):
        return [Subdomain("all", int)]

    def solve(self, heuristic, instance, seed):
        is_cold = instance not in self.warm
        self.warm.add(instance)
        self.calls.append(heuristic)
        return (1 + heuristic["x"]) * (1 + 0.3 * is_cold) * self.drift ** len(self.calls)


class Odd(Dispatcher):
    """Two formulas, parameters, two measures and failures, under names that invite trouble."""

    space = Space(
        {
            "class": Formula(["λ", "größe", "a_b"], default="λ", use="rank"),
            "a_b$": Formula(["x"], default="sqrt(x) - 1", bounds=(-2, 2)),
            "=1+1": Categorical(["=cmd()", '*/ "x" \\', "<b>"], default="=cmd()"),
            "<script>": Real(-1, 1, default=-0.5),
            "λ": Integer(1, 100, default=3, log=True),
        }
    )
    objective = "cost $"
    heuristics = {"<i>Smith</i> $": {"class": "λ / größe"}}

    def subdomains(self):
        roles = ["learn"] * 3 + ["test"] * 2
        return [
            Subdomain(name, partial(random_jobs, 8 + 2 * index), role=roles[index])
            for index, name in enumerate(ODD_NAMES)
        ]

    def solve(self, heuristic, instance, seed):
        if heuristic["<script>"] > 0.7 or seed % 41 == 0:
            raise ValueError("<script>broken</script>")
        weight, time = instance
        order = np.argsort(-heuristic["class"](λ=weight, größe=time, a_b=1.0), kind="stable")
        cost = weight[order] @ np.cumsum(time[order]) * (1 + heuristic["a_b$"](x=1.0) ** 2 / 100)
        return {"cost $": cost, "<waiting>": np.cumsum(time[order]).sum()}


@cache
def study_of(kind, budget=None):
    """Shared between tests, which only read it."""
    return learn(kind(), budget=budget, n_jobs=1)
