"""What the guided method's parts are worth for parameters: the same studies with one replaced."""

import argparse

import numpy as np
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor

from landscapes import Landscape
from small_solvers import SOLVERS
from teacher import GaussianProcess, Guided, Posterior, learn

FIRST = 100_000  # the defaults were chosen on lower seeds, and on landscapes with lower numbers


class Forest(Posterior):
    """Extremely randomized trees. Each heat's level is taken out by its out-of-bag residuals."""

    def fit(self, observations, state):
        scores, self.trees = observations.scores, ExtraTreesRegressor(
            30, min_samples_leaf=2, max_features=0.5, bootstrap=True, oob_score=True, random_state=0
        )  # fmt: skip
        residuals = scores.score - self.trees.fit(observations.points, scores.score).oob_prediction_
        levels = np.bincount(scores.heat, residuals) / np.bincount(scores.heat)
        self.trees.fit(observations.points, scores.score - levels[scores.heat])
        return self

    def mean(self, points, mix):
        return self.trees.predict(points)

    def sample(self, points, mix, count, rng):
        each = np.array([tree.predict(points) for tree in self.trees.estimators_])
        return rng.dirichlet(np.full(len(each), 0.2), count) @ each


class Blind:
    """Ranks what has run as the process does, but leaves the choice of offspring to chance."""

    def fit(self, observations, state):
        process = GaussianProcess().fit(observations, state)
        process.sample = lambda points, mix, count, rng: 100 * rng.normal(size=(count, len(points)))
        return process


VARIANTS = {
    "offspring chosen at random": Guided(Blind()),
    "a forest as the model": Guided(Forest()),
    "no pessimism": Guided(GaussianProcess(prior_mean=0)),
    "no boldness": Guided(boldness=1),
    "12 generations": Guided(generations=12),
    "next to no race": Guided(race_share=0),
    "the paper's method": "paper",
}


def costs(problems, budget, method):
    picks = (
        learn(problem, budget=budget, seed=seed, n_jobs=1, validation=0, method=method).pick
        for seed, problem in enumerate(problems, FIRST)
    )
    return np.array([
        problem.regret(pick) if isinstance(problem, Landscape) else problem.test_cost(pick)
        for problem, pick in zip(problems, picks, strict=True)
    ])  # fmt: skip


def wins(own, whole):
    """The share of the whole method's studies of that solver that each beats, in percent.

    The solvers' scales differ a hundredfold, and a few total misses would decide a mean.
    """
    own, rivals = (table.reshape(-1, len(SOLVERS)) for table in (own, whole))
    return (50 + 50 * np.sign(rivals[:, None] - own).mean(axis=0)).ravel()


def print_changes(title, problems, budget, names, figure=lambda own, whole: own):
    whole = costs(problems, budget, Guided())
    print(f"{title}: {figure(whole, whole).mean():.3g} with the whole method", flush=True)
    for name in names:
        change = figure(costs(problems, budget, VARIANTS[name]), whole) - figure(whole, whole)
        reach = stats.sem(change) * stats.t.ppf(0.975, len(change) - 1)
        print(f"| {name} | {change.mean():+.2g} ± {reach:.2g} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--landscapes", type=int, default=150)
    parser.add_argument("--solver-seeds", type=int, default=60, help="for each small solver")
    parser.add_argument("--budget", type=int, default=500)
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=VARIANTS)
    options = parser.parse_args()
    if landscapes := [Landscape(FIRST + number) for number in range(options.landscapes)]:
        print_changes("regret", landscapes, options.budget, options.only)
    if solvers := SOLVERS * options.solver_seeds:
        print_changes("wins", solvers, options.budget, options.only, wins)


if __name__ == "__main__":
    main()
