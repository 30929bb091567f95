"""Learn a deterministic dispatch rule for weighted tardiness with setups, against ATCS.

Try it on your own files with
    teacher solve tardiness-setups FILE --using runs/setups-rule --option sampler=greedy \
        --option search=none
"""

from teacher import learn
from teacher_problems.tardiness_setups import TardinessSetups

if __name__ == "__main__":
    problem = TardinessSetups(sampler="greedy", search="none")
    study = learn(problem, budget=60_000, seed=1, path="runs/setups-rule")
    print(study)
    print(study.best["priority"].c("priority"))
