"""Learn which item to branch on in one family of knapsacks. Copy this file and change it."""

from functools import partial

from teacher import Subdomain, learn
from teacher_problems.knapsack import Knapsack, random_items

NODE_LIMIT = 300_000


class CorrelatedKnapsack(Knapsack):
    def subdomains(self):
        return [
            Subdomain("weak", partial(random_items, "weak", 500, NODE_LIMIT)),
            Subdomain("close", partial(random_items, "close", 100, NODE_LIMIT)),
            Subdomain("larger", partial(random_items, "close", 1000, NODE_LIMIT), role="test"),
        ]


if __name__ == "__main__":
    study = learn(CorrelatedKnapsack(), budget=10_000, seed=1)
    print(study)
    print(study.best["priority"].python("priority"))
