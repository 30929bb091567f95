"""Problems made from a space and a cost function, and ways to look at their studies."""

import random
from collections import Counter
from functools import partial

from teacher import Categorical, Problem, Real, Space, Subdomain, learn
from toys import Dispatcher, scaled_size

LINE = Space({"x": Real(0, 1, default=0.1)})
SQUARE = Space({"x": Real(0, 1, default=0.1), "y": Real(0, 1, default=0.9)})


def bowl(heuristic, instance=None):
    return 1 + (heuristic["x"] - 0.7) ** 2 + (heuristic["y"] - 0.3) ** 2


def generated(count):
    return [Subdomain(f"s{n}", partial(scaled_size, 10 ** (n % 4))) for n in range(count)]


def named(name, **options):
    """A subdomain whose every instance is its name."""
    return Subdomain(name, lambda seed: name, **options)


class Made(Problem):
    """The cost is `cost(heuristic, instance)`, times luck that each heuristic has of its own."""

    def __init__(self, space=SQUARE, cost=bowl, homes=None, spread=0.02, **attributes):
        self.space, self.cost, self.spread = space, cost, spread
        self.homes = homes or generated(2)
        self.calls = 0
        vars(self).update(attributes)

    def subdomains(self):
        return self.homes

    def solve(self, heuristic, instance, seed):
        self.calls += 1
        luck = random.Random(f"{seed} {heuristic.json()}")
        scale = instance if isinstance(instance, float) else 1
        return scale * self.cost(heuristic, instance) * luck.lognormvariate(0, self.spread)


class Gambler(Made):
    """Past x = 0.5 the cost halves nine times in ten and is eightfold otherwise: 25% worse."""

    def __init__(self):
        super().__init__(LINE)

    def solve(self, heuristic, instance, seed):
        is_lucky = random.Random(f"{seed} {heuristic['x']}").random() < 0.9
        return instance * (1 if heuristic["x"] <= 0.5 else 0.5 if is_lucky else 8)


class Mixed(Dispatcher):
    """A formula beside parameters of both kinds, with noise."""

    space = Space({**Dispatcher.space, **SQUARE, "kind": Categorical(["a", "b"], default="a")})
    noise = "seeded"

    def solve(self, heuristic, instance, seed):
        luck = random.Random(f"{seed} {heuristic['kind']}").uniform(1, 1.1)
        return super().solve(heuristic, instance, seed).value * bowl(heuristic) * luck


def run(problem, budget=300, **options):
    return learn(problem, budget=budget, n_jobs=1, **options)


def runs_in(study, *steps):
    return [run for run in study.runs if run.step in steps]


def per_subdomain(study, *steps):
    return Counter(run.subdomain for run in runs_in(study, *steps))
