"""Quality in half the peers' time, with 16 workers and log-normal run times on a simulated clock.

The peers' scores are their recorded ones at 2,000 runs. Optuna's workers are taken never to wait,
and its trials to lose nothing by overlapping. irace waits for each instance's slowest run, so its
time comes from the order in which it asks for runs. That needs R, on PATH or named by `RSCRIPT`.
"""

import heapq
import math
import random
import sys
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from run import best_peer, chosen, headroom, measure, parser_for
from scipy.stats import sem
from tuners import irace, teacher

sys.path.append(str(Path(__file__).parents[1]))
from utilisation import simulate

WORKERS, PEERS_RUNS, MEAN_LENGTH = 16, 2000, math.exp(0.5)


def iraces_time(scenario, blocks, luck):
    asked = []

    def cost(config, *case):
        asked.append(case)
        return scenario.cost(config, *case)

    irace(replace(scenario, cost=cost), [PEERS_RUNS], 0, blocks)
    now = 0.0
    for _, step in groupby(asked):
        free = [now] * WORKERS
        for _ in step:
            heapq.heapreplace(free, free[0] + luck.lognormvariate(0, 1))
        now = max(free)
    return now


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--budget", type=int, default=850, help="teacher's runs")
    options = parser.parse_args()
    luck, times, leads = (
        random.Random(0),
        [],
        {"optuna-tpe": [], "optuna-wilcoxon": [], "irace": []},
    )

    def learn(problem, n_jobs, **settings):
        study, time, _ = simulate(problem, WORKERS, lambda _: luck.lognormvariate(0, 1), **settings)
        times.append(time)
        return study

    for scenario in chosen(options):
        ours = measure(partial(teacher, learn=learn), scenario, options.budget, options)
        for family, found in leads.items():
            _, theirs = best_peer(scenario, PEERS_RUNS, family)
            found.append((np.mean(theirs) - ours) / headroom(scenario))
        print(scenario.name, {name: f"{found[-1].mean():+.0%}" for name, found in leads.items()})
    for family, found in leads.items():
        print(f"lead over {family}: {np.mean(found):+.0%} ± {sem(np.ravel(found)):.0%}")
    print(f"time over Optuna's: {np.mean(times) / (PEERS_RUNS * MEAN_LENGTH / WORKERS):.0%}")
    quickest = min(iraces_time(chosen(options)[0], blocks, luck) for blocks in (False, True))
    print(f"time over irace's: {np.mean(times) / quickest:.0%}")


if __name__ == "__main__":
    main()
