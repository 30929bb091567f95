"""Learn the dispatch rule that `tardiness` ships as `learned`.

The search mostly adds terms to a formula, and these rules are products. So it works on their
logarithms, which put the jobs in the same order. Of seeds 0 to 4, this one's pick has the highest
Pwin on new generated cases; seeds 0 and 1 keep WMDD.

Try the study on your own files with
    teacher solve tardiness FILE --using runs/tardiness-rule --option sampler=greedy \
        --option search=none
"""

from teacher import learn
from teacher_problems.tardiness import Tardiness


class LogTardiness(Tardiness):
    heuristics = {
        "R&M": {"priority": "log(weight / time) - slack / (3 * mean_time)", "exponent": 2},
        "WMDD": {"priority": "log(weight) - log(time + slack)"},
    }


if __name__ == "__main__":
    problem = LogTardiness(sampler="greedy", search="none")
    study = learn(problem, budget=100_000, seed=2, start=["WMDD"], path="runs/tardiness-rule")
    print(study)
    print(f"exp({study.best['priority']})")
