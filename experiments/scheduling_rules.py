"""Learn the rule that a scheduling problem ships as `learned`, on generated instances only.

Samples are noisy, so a rule is judged by its one greedy schedule, with no search after it. The
study starts from the published rules. For projects, a second one learns the exponent for sampling.

Try a study on your own files with
    teacher solve PROBLEM FILE --using FOLDER --option sampler=greedy --option search=none
"""

import argparse
from dataclasses import replace

from teacher import Real, Space, learn
from teacher_problems.rcpsp_max import RcpspMax
from teacher_problems.tardiness import Tardiness
from teacher_problems.tardiness_setups import TardinessSetups


class AgainstWmdd(Tardiness):
    """WMDD is the rule to beat. Tight due dates count more, as they cause most of the cost.

    With equal weights, large gains on the loose families pay for small losses on all the others.
    """

    heuristics = {name: Tardiness.heuristics[name] for name in ("WMDD", "R&M", "COVERT")}

    def subdomains(self):
        weights = {"medium": 3, "tight": 9, "overdue": 9}
        return [
            replace(s, weight=weights.get(s.name.split("-")[0], 1)) for s in super().subdomains()
        ]


PROBLEMS = {"tardiness": AgainstWmdd, "tardiness-setups": TardinessSetups, "rcpsp-max": RcpspMax}


def exponent_for(priority, seed):
    """For the best of five samples. The scores are on no scale that a published exponent suits."""

    class Sampled(RcpspMax):
        def solve(self, heuristic, instance, seed):
            return super().solve({**rule, **heuristic}, instance, seed)

    problem = Sampled(search="none", best_of=5)
    rule = problem.space.heuristic({"priority": priority})
    problem.space = Space({"exponent": Real(0.5, 100, log=True, default=rule["exponent"])})
    problem.heuristics = {}
    return learn(problem, budget=6000, seed=seed, n_jobs=1, validation=0).best["exponent"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=PROBLEMS)
    parser.add_argument("--budget", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="the study's folder")
    options = parser.parse_args()
    problem = PROBLEMS[options.problem](sampler="greedy", search="none")
    published = [name for name in problem.heuristics if name != "learned"]
    settings = {"budget": options.budget, "seed": options.seed, "path": options.out, "n_jobs": 1}
    study = learn(problem, start=published, **settings)
    print(study, flush=True)
    if options.problem == "rcpsp-max":
        print(f"Exponent: {exponent_for(str(study.best['priority']), options.seed):.2g}")
