"""Each of the whole algorithms alone on wt100, and the bandit over all of them."""

import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from common import interval, parser, percent_above, replay, restart, show, wt100

from teacher.multistart.arms import as_arms
from teacher.multistart.policies import DEFAULT_POLICY

sys.path.insert(0, str(Path(__file__).parents[1]))
from whole_algorithms import WholeAlgorithms

PROBLEM = WholeAlgorithms()
ARMS = as_arms(PROBLEM, None)
ROWS = [(name, [name], DEFAULT_POLICY, 1) for name in ARMS]
ROWS += [("iterated-dynasearch", ["iterated-dynasearch"], DEFAULT_POLICY, 24)]
ROWS += [(f"all, {policy}", list(ARMS), policy, 24) for policy in ("round-robin", DEFAULT_POLICY)]


def trial(jobs, optimum, seed):
    """Each row's cost, and the mean CPU seconds of its restarts."""

    @cache
    def timed(name, own_seed):
        started = time.process_time()
        result = restart(PROBLEM, ARMS[name], jobs, own_seed)
        return result._replace(seconds=time.process_time() - started)

    def row(names, policy, budget):
        seconds = []

        def draw(arm, own_seed):
            result = timed(names[arm], own_seed)
            seconds.append(result.seconds)
            return result

        return *replay(draw, names, policy, "gev", seed, [budget], optimum), np.mean(seconds)

    return [row(*settings) for _, *settings in ROWS]


if __name__ == "__main__":
    arguments = parser(__doc__, seeds=3).parse_args()
    instances, old, new = wt100(arguments.data)
    trial(instances[0], 0, 0)  # compiles
    trials = [
        [trial(jobs, new[n], 1000 * seed + n) for seed in range(arguments.seeds)]
        for n, jobs in enumerate(instances)
    ]
    show(
        ["algorithm", "restarts", "ms each", "list a", "list b", "% above list a"],
        *(
            [
                *(name, budget, f"{1000 * seconds.mean():.0f}"),
                *(interval((costs <= known).sum(axis=1)) for known in (old, new)),
                interval(percent_above(costs, old), 3),
            ]
            for (name, _, _, budget), costs, seconds in zip(
                ROWS, *np.transpose(trials), strict=True
            )
        ),
    )
