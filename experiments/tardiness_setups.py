"""Learn the dispatch rule that `tardiness-setups` ships as `learned`.

The search mostly adds terms to a formula, and ATCS is a product. So it works on the logarithm,
which puts the jobs in the same order.

Try the study on your own files with
    teacher solve tardiness-setups FILE --using runs/setups-rule --option sampler=greedy \
        --option search=none
"""

from teacher import learn
from teacher_problems.tardiness_setups import TardinessSetups

# Weights may be 0, and a formula's log(0) is 0.
LOG_ATCS = "log(weight / time + 1e-9) - slack / slack_scale - setup / setup_scale"


class LogSetups(TardinessSetups):
    heuristics = {"ATCS": {"priority": LOG_ATCS, "exponent": 5}}


if __name__ == "__main__":
    problem = LogSetups(sampler="greedy", search="none")
    study = learn(problem, budget=100_000, seed=1, path="runs/setups-rule")
    print(study)
    print(f"exp({study.best['priority']})")
