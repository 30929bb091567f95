"""Learn a branching rule for set cover alone. Copy this file and change the models or the formula.

Any function from a seed to a model's text in LP format can stand in for `set_cover`.
"""

from functools import partial

from teacher import Subdomain, learn
from teacher_problems.scip_branching import ScipBranching, practice
from teacher_problems.scip_branching.generators import set_cover


class CoverBranching(ScipBranching):
    def subdomains(self):
        return [
            Subdomain("square", partial(practice, partial(set_cover, 300, 300))),
            Subdomain("wide", partial(practice, partial(set_cover, 250, 600))),
            Subdomain("larger", partial(self.generated, partial(set_cover, 450, 700)), role="test"),
        ]


if __name__ == "__main__":
    study = learn(
        CoverBranching(), budget=600, seed=1, start=["pseudocost"], path="runs/cover-rule"
    )
    print(study)
    print(study.best["score"].c("score"))
