"""Two small tasks for the formula search: one uses a formula's value, one has parameters too.

It prints the cost of what was learned over the default's, on fresh cases of all subdomains.
"""

import argparse
from functools import partial

import numpy as np
from numba import njit

from teacher import Formula, Problem, Real, Space, Subdomain, evaluate_formula, learn

FRESH = range(2**31, 2**31 + 100)


@njit
def restock(program, demand, lead, shortage, seed):
    """The cost of holding stock and losing sales, when an order takes `lead` days to come."""
    np.random.seed(seed)
    coming, table, order = np.full(lead, demand), np.empty((5, 1)), np.empty(1)
    stock, level, forecast, cost = demand, demand, demand, 0.0
    for day in range(400):
        stock += coming[day % lead]
        coming[day % lead] = 0
        table[:, 0] = stock, coming.sum(), forecast, float(lead), shortage
        evaluate_formula(program, table, 1, order)
        coming[day % lead] = order[0]
        level = demand + 0.95 * (level - demand) + 0.1 * demand * np.random.randn()
        wanted = np.random.poisson(max(level, 0.1))
        forecast += 0.3 * (wanted - forecast)
        cost += max(stock - wanted, 0) + shortage * max(wanted - stock, 0)
        stock = max(stock - wanted, 0)
    return cost


@njit
def serve(program, patience, batch, load, kinds, setup, seed):
    """The weighted wait at a machine that needs a setup between kinds of job.

    It stays with a kind for up to `batch` jobs, and idles for `patience` before it leaves one.
    """
    np.random.seed(seed)
    jobs = 300
    arrival, kind = (
        np.random.exponential(1 / load, jobs).cumsum(),
        np.random.randint(0, kinds, jobs),
    )
    time, weight = np.random.exponential(1, jobs), np.random.randint(1, 6, jobs)
    table, scores, waiting = np.empty((5, jobs)), np.empty(jobs), np.empty(jobs, np.int64)
    now, cost, arrived, count, current, streak = 0.0, 0.0, 0, 0, 0, 0
    for _ in range(jobs):
        is_dry = not (kind[waiting[:count]] == current).any()
        now = max(now + patience * is_dry, 0.0 if count else arrival[arrived])
        while arrived < jobs and arrival[arrived] <= now:
            waiting[count], count, arrived = arrived, count + 1, arrived + 1
        alike = np.bincount(kind[waiting[:count]])
        for i, job in enumerate(waiting[:count]):
            change = setup * (kind[job] != current or streak >= batch)
            table[:, i] = (
                time[job],
                float(weight[job]),
                change,
                float(alike[kind[job]]),
                now - arrival[job],
            )
        evaluate_formula(program, table, count, scores)
        best = scores[:count].argmax()
        job, count = waiting[best], count - 1
        now += table[2, best] * (kind[job] != current) + time[job]
        streak, current, waiting[best] = (
            streak * (kind[job] == current) + 1,
            kind[job],
            waiting[count],
        )
        cost += weight[job] * (now - arrival[job])
    return cost


class Task(Problem):
    def subdomains(self):
        roles = ["learn"] * 3 + ["test"] * 2
        return [
            Subdomain(str(shape), partial(lambda shape, seed: (*shape, seed), shape), role=role)
            for shape, role in zip(self.shapes, roles, strict=True)
        ]

    def score(self, heuristic):
        def total(rule, shape):
            return sum(self.solve(rule, (*shape, seed), 0) for seed in FRESH)

        ratios = [total(heuristic, s) / total(self.space.default, s) for s in self.shapes]
        return np.exp(np.log(ratios).mean())


class Inventory(Task):
    names = ["stock", "coming", "forecast", "lead", "shortage"]
    base_stock = "forecast * (lead + 2) - stock - coming"
    space = Space({"order": Formula(names, default=base_stock, bounds=(0, 200))})
    shapes = [(5.0, 2, 4.0), (10.0, 5, 9.0), (20.0, 3, 19.0), (8.0, 4, 6.0), (15.0, 6, 14.0)]

    def solve(self, heuristic, instance, seed):
        return restock(heuristic["order"].program, *instance)


class Setups(Task):
    names = ["time", "weight", "setup", "alike", "waited"]
    space = Space(
        {
            "next": Formula(names, default="weight / (time + setup)", use="choice"),
            "patience": Real(0, 1, default=0.2),
            "batch": Real(1, 50, log=True, default=3),
        }
    )
    shapes = [(0.6, 3, 1.0), (0.7, 5, 0.5), (0.5, 4, 2.0), (0.65, 4, 1.5), (0.75, 8, 0.3)]

    def solve(self, heuristic, instance, seed):
        parameters = float(heuristic["patience"]), float(heuristic["batch"])
        return serve(heuristic["next"].program, *parameters, *instance)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=1250)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    for task in (Inventory(), Setups()):
        picks = [
            learn(task, budget=options.budget, seed=seed, n_jobs=1, validation=0).best
            for seed in range(options.seeds)
        ]
        scores = [task.score(pick) for pick in picks]
        error = np.std(scores, ddof=1) / len(scores) ** 0.5
        print(f"{type(task).__name__}: {np.mean(scores):.3f} +- {error:.3f}; {picks[0].plain()}")
