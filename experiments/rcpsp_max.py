"""Learn a priority rule and its bias for RCPSP/max, against LST and four other published rules.

Try it on your own files with
    teacher solve rcpsp-max FILE --using runs/rcpsp-max-rule
"""

from teacher import learn
from teacher_problems.rcpsp_max import RcpspMax

if __name__ == "__main__":
    # A rule is judged by the best of several samples, as it will be when it is restarted.
    problem = RcpspMax(best_of=5)
    print(learn(problem, budget=15_000, seed=1, path="runs/rcpsp-max-rule"))
