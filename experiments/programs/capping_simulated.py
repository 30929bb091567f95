"""What adaptive capping saves and costs, on made-up run times whose true means are known."""

import argparse
import math

import numpy as np

from teacher import Outcome, Problem, Real, Space, Subdomain, learn
from teacher.stats.comparison import estimate

CUTOFF, PENALTY = 30, 10  # in units of the baseline's time
BEST = np.array([0.2, 0.7, 0.35, 0.8, 0.45, 0.3])
STEEPNESS = np.array([12, 8, 4, 2, 1, 0])


class Simulated(Problem):
    space = Space({f"x{gene}": Real(0, 1, default=0.5) for gene in range(len(BEST))})
    noise, cutoff, penalty = "timed", CUTOFF, PENALTY

    def __init__(self, capping, spread, has_trap):
        self.capping, self.spread, self.has_trap, self.spent = capping, spread, has_trap, 0.0

    def subdomains(self):
        return [Subdomain(name, np.exp(np.linspace(-1, 1, 40)).tolist()) for name in "ab"]

    def seconds(self, heuristic, hardness, rng):
        """With a trap, a high x5 is quicker, but hangs on up to a fifth of the runs."""
        x = np.array(list(heuristic.values()))
        slowness = STEEPNESS @ ((x - BEST) ** 2 - (0.5 - BEST) ** 2)
        daring = max(0, 2 * x[-1] - 1) * self.has_trap
        seconds = hardness * rng.lognormal(slowness - daring / 2, self.spread, np.shape(hardness))
        return np.where(rng.random(np.shape(hardness)) < daring / 5, math.inf, seconds)

    def solve(self, heuristic, instance, seed, cap):
        rng = np.random.default_rng([seed, *(round(x * 1e6) for x in heuristic.values())])
        seconds = min(float(self.seconds(heuristic, instance, rng)), cap)
        self.spent += seconds
        return seconds if seconds < cap else Outcome(cap, status="censored")

    def true_cost(self, heuristic):
        hardness = np.repeat(self.subdomains()[0].instances, 500)
        seconds = self.seconds(heuristic, hardness, np.random.default_rng(0))
        return np.where(seconds < CUTOFF, seconds, PENALTY * CUTOFF).mean()


def tuned(seed, budget, *settings):
    problem = Simulated(*settings)
    study = learn(problem, budget=budget, seed=seed, n_jobs=1)
    cost = problem.true_cost(study.pick) / problem.true_cost(study.baseline)
    return problem.spent, cost, study.verdict == "better" and cost > 1


def ratio(new, base):
    """The geometric mean over seeds, with its 95% interval."""
    found = estimate(np.log(new / base))
    return "{:.2f} ({:.2f} to {:.2f})".format(*np.exp([found.mean, *found.interval]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--budget", type=int, default=400)
    parser.add_argument("--capping", type=float, nargs="+", default=[2])
    given = parser.parse_args()
    columns = "time / uncapped | pick's PAR-10 / baseline's | worse picks | of them 'better'"
    print(f"| run times | capping | {columns} |\n{'|---' * 6}|")
    kinds = {"steady": (0.2, False), "erratic": (0.8, False), "with a trap": (0.2, True)}
    for name, kind in kinds.items():
        found = {
            factor: np.array([tuned(s, given.budget, factor, *kind) for s in range(given.seeds)]).T
            for factor in (0, *given.capping)
        }
        for factor, (spent, cost, is_false) in found.items():
            saving = ratio(spent, found[0][0]) if factor else "1"
            counts = (f"{each.sum():.0f}" for each in (cost > 1, is_false))
            row = name, f"{factor or 'off'}", saving, ratio(cost, 1), *counts
            print(f"| {' | '.join(row)} |", flush=True)
