"""What the guided method's parts are worth for parameters: the same studies with one replaced."""

from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
from run import chosen, headroom, measure, parser_for
from scipy.stats import sem
from sklearn.ensemble import ExtraTreesRegressor
from tuners import teacher

from teacher import GaussianProcess, Guided, Posterior, Problem, learn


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


def with_method(method):
    return partial(teacher, learn=partial(learn, method=method))


VARIANTS = {
    "forest": (with_method(Guided(Forest())), nullcontext()),
    "no-pessimism": (with_method(Guided(GaussianProcess(prior_mean=0))), nullcontext()),
    "no-boldness": (with_method(Guided(boldness=1)), nullcontext()),
    "no-stakes": (teacher, patch("teacher.search.guided.surrogate._MOST_STAKE", 1)),
    "no-capping": (teacher, patch.object(Problem, "capping", False)),
}


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--budget", type=int, default=500)
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=VARIANTS)
    options = parser.parse_args()
    scenarios = chosen(options)

    def leads(tuner):
        return np.array(
            [-measure(tuner, s, options.budget, options) / headroom(s) for s in scenarios]
        )

    whole = leads(teacher)
    for name in options.only:
        tuner, changed = VARIANTS[name]
        with changed:
            change = leads(tuner) - whole
        each = ", ".join(
            f"{s.name} {c.mean():+.0%}" for s, c in zip(scenarios, change, strict=True)
        )
        print(f"{name}: lead {change.mean():+.0%} ± {sem(change.ravel()):.0%} ({each})", flush=True)


if __name__ == "__main__":
    main()
