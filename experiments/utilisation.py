"""How busy the workers are: real studies, on a simulated clock or with runs that really sleep."""

import argparse
import heapq
import math
import random
import time
from collections import deque

import numpy as np

from teacher import Formula, Learner, Outcome, Problem, Real, Space, Subdomain, learn

SIZES = ((16, 1000), (48, 2000), (512, 50_000))  # workers and runs
CUTOFF = 100  # in median run times
RUN_TIMES = {
    "log-normal": lambda luck: luck.lognormvariate(0, 1),
    "Pareto": lambda luck: luck.paretovariate(1.5) / 2 ** (1 / 1.5),
}


class Parameters(Problem):
    """A noisy bowl. The measure "time" is a run's length, and `unit` the seconds that 1 sleeps."""

    space = Space({f"x{gene}": Real(0, 1, default=0.5) for gene in range(6)})
    objective = "cost"

    def __init__(self, run_times, unit=0.0):
        self.run_times, self.unit = run_times, unit

    def subdomains(self):
        return [Subdomain(name, lambda seed: seed) for name in "abc"]

    def truth(self, heuristic, seed):
        return 1 + sum((value - 0.2) ** 2 for value in heuristic.values())

    def solve(self, heuristic, instance, seed):
        luck = random.Random(f"{seed} {heuristic.json()}")
        length = min(RUN_TIMES[self.run_times](luck), CUTOFF)
        time.sleep(length * self.unit)
        cost = self.truth(heuristic, seed) * luck.lognormvariate(0, 0.3)
        return {"cost": cost, "time": length}


class Formulas(Parameters):
    space = Space({"f": Formula(["a", "b"], default="a")})

    def truth(self, heuristic, seed):
        a, b = np.random.default_rng(seed).uniform(1, 2, (2, 20))
        return 1 + min(9, np.abs(heuristic["f"](a=a, b=b) - a / b).mean())


class Capped(Parameters):
    """The run's length is the objective."""

    objective, cutoff = "time", CUTOFF

    def solve(self, heuristic, instance, seed, cap):
        luck = random.Random(f"{seed} {heuristic.json()}")
        length = min(cap, self.truth(heuristic, seed) * RUN_TIMES[self.run_times](luck))
        time.sleep(length * self.unit)
        return Outcome({"time": length}, status="finished" if length < cap else "censored")


def simulate(problem, workers, length=lambda result: result.measures["time"], **settings):
    """The study, its length on the clock, and the share of that for which workers were busy."""
    waiting, running, now, busy = deque(), [], 0.0, 0.0
    with Learner(problem, width=workers, **settings) as learner:
        while not learner.done:
            waiting += learner.ask()
            while waiting and len(running) < workers:
                request = waiting.popleft()
                result = request.run(problem)
                busy += (taken := length(result))
                heapq.heappush(running, (now + taken, request.id, result))
            now, number, result = heapq.heappop(running)
            learner.tell(number, result)
        return learner.study, now, busy / (now * workers)


def really(problem, workers, **settings):
    """From the start of the first run: starting dozens of sandboxes on two cores takes long."""
    ends = []
    study = learn(problem, n_jobs=workers, progress=lambda _: ends.append(time.time()), **settings)
    seconds = [run.seconds for run in study.runs]
    return sum(seconds) / (workers * (ends[-1] - ends[0] + min(seconds[:workers])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--sizes", type=int, default=len(SIZES), help="the first so many")
    parser.add_argument("--sleep", type=float, default=0, help="seconds of a real median run")
    parser.add_argument("--kinds", nargs="+", default=["Parameters", "Formulas", "Capped"])
    parser.add_argument("--run-times", nargs="+", default=list(RUN_TIMES))
    options = parser.parse_args()
    print("| workers | runs | study |", " | ".join(options.run_times), "|")
    for workers, budget in SIZES[: options.sizes]:
        seeds, cells = range(math.ceil(options.seeds / (6 if budget > 10_000 else 1))), {}
        for kind in options.kinds:
            for run_times in options.run_times:
                problem = globals()[kind](run_times, options.sleep)
                shares = [
                    really(problem, workers, budget=budget, seed=seed)
                    if options.sleep
                    else simulate(problem, workers, budget=budget, seed=seed)[2]
                    for seed in seeds
                ]
                cells[run_times] = f"{np.mean(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})"
            print(
                f"| {workers} | {budget:,} | {kind} |", " | ".join(cells.values()), "|", flush=True
            )


if __name__ == "__main__":
    main()
