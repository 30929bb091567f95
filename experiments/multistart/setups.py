"""How often a multistart of 5 s on one core finds the optimum of Cicirello's setup instances.

A trial stops once it has the optimum, which the solver never sees.
"""

import numpy as np
from common import interval, listed_values, parser, show

from teacher import multistart_each
from teacher_problems.tardiness_setups import TardinessSetups

PROBLEM = TardinessSetups().for_solving()
TUNED_ON = (1, 7, 43, 53, 65, 85, 93, 115)

if __name__ == "__main__":
    options = parser(__doc__, seeds=3)
    options.add_argument("--using", nargs="+", help="named heuristics; by default all")
    arguments = options.parse_args()
    settings = {"arms": arguments.using, "seconds": 5, "n_jobs": 1}
    optima = {name: kinds["optimal"] for name, kinds in listed_values(arguments.data).items()}
    shops = [PROBLEM.read(arguments.data / name)[0] for name in optima]
    numbers = np.array([int(name.removesuffix(".instance").rpartition("_")[2]) for name in optima])
    targets = list(optima.values())
    trials = [
        list(multistart_each(PROBLEM, shops, target=targets, seed=seed, **settings))
        for seed in range(arguments.seeds)
    ]
    is_optimal = np.array([[found.value for found in row] for row in trials], float) <= targets
    groups = {"all": numbers > 0, "not tuned on": ~np.isin(numbers, TUNED_ON)}
    groups |= {f"nos. {n + 1}-{n + 40}": (numbers - 1) // 40 == n // 40 for n in (0, 40, 80)}
    show(
        ["instances", "count", "% optimal", "by seed"],
        *(
            [name, kept.sum(), interval(100 * hits.mean(axis=0)), hits.sum(axis=1).tolist()]
            for name, kept in groups.items()
            for hits in [is_optimal[:, kept]]
        ),
    )
    missed = [found for row in trials for found in row if found.stopped == "seconds"]
    print(f"longest trial: {max(found.seconds for row in trials for found in row):.2f} s")
    print(f"restarts in a full trial: {np.mean([found.restarts for found in missed]):.1f}")
