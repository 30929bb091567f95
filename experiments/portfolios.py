"""Portfolios on planted domains, in which continuous features decide which setting is best.

python experiments/portfolios.py --seeds 10 [--budget 2000] [--oblique] [REGIMES ...]
"""

import argparse
import random
import time
from collections import Counter

import numpy as np

import teacher

GENES, FEATURES = 4, 6


class Regimes(teacher.Problem):
    """A noisy bowl, with its bottom set by two of six features. Sizes vary by a factor of ten."""

    space = teacher.Space({f"x{n}": teacher.Real(0, 1, default=0.5) for n in range(GENES)})

    def __init__(self, regimes, seed, is_oblique=False):
        rng = np.random.default_rng([regimes, seed])
        self.optima = rng.uniform(0.05, 0.95, (regimes, GENES))
        self.borders = rng.uniform(0.4, 0.6, 2)
        self.axes = np.array([[0.5, 0.5], [0.5, -0.5]]) if is_oblique else np.eye(2)

    def subdomains(self):
        return [teacher.Subdomain("all", instance)]

    def features(self, instance):
        return {f"f{n}": value for n, value in enumerate(instance)}

    def optimum(self, instance):
        sides = self.axes @ (np.array(instance[:2]) - self.borders) > 0
        return self.optima[(sides[0] + 2 * sides[1]) % len(self.optima)]

    def true_cost(self, point, instance):
        return 10 ** instance[2] * (1 + 2 * ((point - self.optimum(instance)) ** 2).sum())

    def solve(self, heuristic, instance, seed):
        luck = random.Random(f"{seed} {heuristic.json()}").lognormvariate(0, 0.1)
        return self.true_cost(point_of(heuristic), instance) * luck


def instance(seed):
    return np.random.default_rng(seed).random(FEATURES).tolist()


def point_of(heuristic):
    return np.array([heuristic[f"x{n}"] for n in range(GENES)])


def gains(problem, study):
    """Ours and the oracle's, over the best single setting; with one regime, over the baseline."""
    fresh = [instance([1, n]) for n in range(2000)]
    optima = np.array(list(map(problem.optimum, fresh)))
    single = np.average(optima, axis=0, weights=[10 ** each[2] for each in fresh])
    single = single if len(problem.optima) > 1 else point_of(study.baseline)
    chosen = [point_of(study.choose(problem.features(each))) for each in fresh]
    plain, ours, oracle = (
        np.mean(list(map(problem.true_cost, points, fresh)))
        for points in ([single] * len(fresh), chosen, optima)
    )
    return 1 - ours / plain, 1 - oracle / plain


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regimes", nargs="*", type=int, default=[1, 2, 4])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--budget", type=int, default=2000)
    parser.add_argument("--oblique", action="store_true")
    options = parser.parse_args()
    for regimes in options.regimes:
        found, sizes, readable, began = [], [], 0, time.process_time()
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            problem = Regimes(regimes, seed, options.oblique)
            study = teacher.learn(problem, budget=options.budget, portfolio=4, seed=seed, n_jobs=1)
            found.append(gains(problem, study))
            sizes.append(len(study.portfolio))
            readable += study.uses_rule and len(study.rule.roots) == 1
        ours, oracle = np.transpose(found)
        shares = ours / oracle
        error = np.std(shares, ddof=1) / len(shares) ** 0.5
        worst = np.c_[shares, oracle][shares.argsort()[:4]].round(2).tolist()
        print(
            f"{regimes} regimes: {np.mean(shares):.3f} ± {error:.3f} of the oracle's gain",
            f"(median {np.median(shares):.3f}; of all domains' {ours.sum() / oracle.sum():.3f});",
            f"the worst, with the gain on offer: {worst};",
            f"studies by members: {sorted(Counter(sizes).items())}; {readable} readable rules;",
            f"{(time.process_time() - began) / len(shares):.1f} CPU seconds a study",
            flush=True,
        )


if __name__ == "__main__":
    main()
