"""Learn a deterministic dispatch rule for weighted tardiness, against R&M.

Try it on your own files with
    teacher solve tardiness FILE --using runs/tardiness-rule --option sampler=greedy \
        --option search=none
"""

from teacher import learn
from teacher_problems.tardiness import Tardiness

if __name__ == "__main__":
    # For a rule to restart from instead, try Tardiness(search="dynasearch", best_of=8).
    problem = Tardiness(sampler="greedy", search="none")
    print(learn(problem, budget=40_000, seed=1, path="runs/tardiness-rule"))
