"""Whether a portfolio's members are better arms than those of a study for one heuristic.

Both studies learn on generated instances, with the same budget and seed. The arms then share a
multistart on each instance of wt100, under the default policy.
"""

import numpy as np
from common import interval, parser, percent_above, show, wt100
from source_tables import trial

import teacher
from teacher.multistart.arms import as_arms
from teacher.multistart.policies import DEFAULT_POLICY
from teacher_problems.tardiness import Tardiness


def arms_of(problem, budget, seed):
    single, several = (
        teacher.learn(problem, budget=budget, portfolio=size, seed=seed, n_jobs=1)
        for size in (1, 4)
    )
    return {
        "the baseline": "baseline",
        "a single study's best": single.best,
        "a single study's arms": single,
        "a portfolio": several,
    }


def main():
    options = parser(__doc__, seeds=3)
    options.add_argument("--budget", type=int, default=5000)
    options.add_argument("--restarts", type=int, default=100)
    given = options.parse_args()
    problem, (instances, old, new) = Tardiness(best_of=4), wt100(given.data)
    policies, rows = [(DEFAULT_POLICY, "kde")], {}
    for seed in range(given.seeds):
        for name, source in arms_of(problem, given.budget, seed).items():
            arms = as_arms(problem, source)
            trials = (
                trial(arms, jobs, new[n], 1000 * seed + n, policies, [given.restarts])
                for n, jobs in enumerate(instances)
            )
            costs = np.ravel(list(trials))
            row = len(arms), int((costs <= old).sum()), float(percent_above(costs, old))
            rows.setdefault(name, []).append(row)
            print(seed, name, *row, flush=True)
    show(
        ["arms", "their number", "list a", "% above list a"],
        *([name, *map(interval, np.transpose(own), (1, 1, 3))] for name, own in rows.items()),
    )


if __name__ == "__main__":
    main()
