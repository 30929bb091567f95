"""Learn the priority rule that `rcpsp-max` ships as `learned`.

Samples are too noisy for a study of this size, so it judges a rule by its one greedy schedule. It
begins from the logarithm of LST, to which terms can be added.

Try the study on your own files with
    teacher solve rcpsp-max FILE --using runs/rcpsp-max-rule --option sampler=greedy
"""

from teacher import learn
from teacher_problems.rcpsp_max import RcpspMax


class LogProjects(RcpspMax):
    heuristics = {"LST": {"priority": "-log(1 + latest)", "exponent": 10}}


if __name__ == "__main__":
    problem = LogProjects(sampler="greedy", search="none")
    study = learn(problem, budget=40_000, seed=1, path="runs/rcpsp-max-rule")
    print(study)
