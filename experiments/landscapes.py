"""Random tuning problems whose true costs are known, so a pick can be scored without noise.

Each has 5 to 24 parameters (a quarter categorical, some conditional) and 2 to 5 subdomains. Costs
are lopsided, coupled valleys that may flatten out or ripple. Noise may grow with the cost.
"""

import math
import random
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from teacher import Categorical, Problem, Real, Space, Subdomain


class Landscape(Problem):
    def __init__(self, number):
        rng = np.random.default_rng([number, 77])
        genes = int(rng.choice([5, 8, 8, 12, 24]))
        self.choices = {f"c{i}": int(rng.integers(2, 5)) for i in range(genes // 4)}
        self.reals = [f"x{i}" for i in range(genes - len(self.choices))]
        count = len(self.reals)
        self.space = Space(
            {name: Categorical(range(size), default=0) for name, size in self.choices.items()}
            | {name: Real(0, 1, default=rng.random()) for name in self.reals},
            conditions={
                name: f"c{rng.integers(len(self.choices))} != {rng.integers(2)}"
                for name in self.reals[2:]
                if genes > 10 and rng.random() < 0.3
            },
        )
        self.bottom = rng.uniform(-0.1, 1.1, count).clip(0, 1)
        self.shifts = rng.normal(0, 0.06, (rng.integers(2, 6), count))
        self.scales = rng.lognormal(0, 1, len(self.shifts))
        importance = rng.permutation(0.7 ** np.arange(count) ** 0.85)
        coupling = rng.normal(0, 2, (count, count)) * (rng.random((count, count)) < 1.5 / count)
        self.axes = np.diag(3 * importance) + coupling * np.sqrt(np.outer(importance, importance))
        self.lopsidedness = rng.lognormal(0, 0.7, count)
        self.choice_costs = {
            name: rng.permutation(size) * rng.exponential(0.25) * 0.7**i
            for i, (name, size) in enumerate(self.choices.items())
        }
        self.choice_shifts = {
            name: rng.normal(0, 0.15, (size, count)) * (rng.random(count) < 2 / count)
            for name, size in self.choices.items()
        }
        self.spread = math.exp(rng.uniform(math.log(0.15), 0))
        self.ceiling, self.growth = rng.choice([2, 5, 30]), rng.choice([0, 0.3])
        self.ripple, self.is_multiplicative = rng.choice([0, 0.15]), rng.random() < 0.5

    def subdomains(self):
        return [Subdomain(str(d), [(d, i) for i in range(50)]) for d in range(len(self.shifts))]

    def solve(self, heuristic, instance, seed):
        subdomain, number = instance
        cost = self.true_cost(heuristic, subdomain)
        luck = random.Random(hash((seed, *heuristic.values()))).gauss()
        cost += self.spread * (1 + self.growth * cost) * luck + 2 * random.Random(number).gauss()
        return self.scales[subdomain] * (math.exp(0.15 * cost) if self.is_multiplicative else cost)

    def true_cost(self, heuristic, subdomain):
        error = np.array([heuristic.get(name, np.nan) for name in self.reals])
        error -= self.bottom + self.shifts[subdomain]
        error -= sum(self.choice_shifts[name][heuristic[name]] for name in self.choices)
        error = np.nan_to_num(error, nan=0.2)
        along = self.axes @ error
        along *= self.lopsidedness ** np.sign(along)
        cost = along @ along + sum(self.choice_costs[n][heuristic[n]] for n in self.choices)
        cost += self.ripple * (1 + math.sin(9 * error[0]) * math.sin(7 * error[1]))
        return self.ceiling * math.log1p(cost / self.ceiling)

    def mean_cost(self, values):
        heuristic = self.space.heuristic(values)
        return np.mean([self.true_cost(heuristic, d) for d in range(len(self.shifts))])

    def regret(self, heuristic):
        """The distance from the best true cost, in standard deviations of one run."""
        return max(0, self.mean_cost(heuristic) - self.least_cost) / self.spread

    @cached_property
    def least_cost(self):
        """By turns of gradient descent on the reals and a scan of each choice."""
        best = {name: int(costs.argmin()) for name, costs in self.choice_costs.items()}
        reals, bounds = self.bottom, [(0, 1)] * len(self.reals)

        def cost_at(point):
            return self.mean_cost(best | dict(zip(self.reals, point.clip(0, 1), strict=True)))

        for _ in range(2):
            reals = minimize(cost_at, reals, bounds=bounds, options={"maxiter": 15}).x
            best |= dict(zip(self.reals, reals, strict=True))
            for name, size in self.choices.items():
                costs = [self.mean_cost(best | {name: choice}) for choice in range(size)]
                best[name] = int(np.argmin(costs))
        return self.mean_cost(best)
