"""What adaptive capping saves on a scenario such as examples/minisat, and its picks' costs."""

import argparse
import resource

import numpy as np
from capping_simulated import ratio

from teacher import learn
from teacher.external.scenario import Scenario


def solver_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cost(problem, heuristic):
    """The objective's mean over every instance, held-out ones too, on a seed that no study used."""
    instances = [file for subdomain in problem.subdomains() for file in subdomain.instances]
    outcomes = (problem.solve(heuristic, instance, 1) for instance in instances)
    return np.mean([outcome.value[problem.objective] for outcome in outcomes])


def tuned(problem, seed, budget):
    start = solver_seconds()
    study = learn(problem, budget=budget, seed=seed, n_jobs=1)
    seconds, score = solver_seconds() - start, cost(problem, study.pick)
    row = seed, problem.capping or "off", f"{seconds:.1f}", study.summary.capped, f"{score:.4f}"
    print("| " + " | ".join(map(str, (*row, study.verdict))) + " |", flush=True)
    return seconds, score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--budget", type=int, help="by default, the scenario's")
    given = parser.parse_args()
    problems = [Scenario(given.scenario, capping=is_on) for is_on in (True, False)]
    print(f"The baseline's cost is {cost(problems[0], problems[0].space.default):.4f}.\n")
    print("| seed | capping | solver's CPU seconds | capped runs | pick's cost | verdict |")
    print("|---|---|---|---|---|---|")
    found = np.array([[tuned(p, s, given.budget) for p in problems] for s in range(given.seeds)])
    (seconds, costs), (whole_seconds, whole_costs) = found.transpose(1, 2, 0)
    print(f"\nWith capping over without: CPU time {ratio(seconds, whole_seconds)},")
    print(f"the pick's cost {ratio(costs, whole_costs)}.")
