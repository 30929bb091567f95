"""A problem for multistarts, whose arms are dice or faults."""

import random
import time

from teacher import Categorical, Outcome, Problem, Space, Subdomain, read_text

KINDS = ("steady", "wild", "poor", "unsolved", "raises", "censored", "hangs", "lucky", "refutes")


class Dice(Problem):
    """An instance is added to the cost. `steady` has the best mean, and `wild` the best best."""

    space = Space({"kind": Categorical(KINDS, default="steady")})
    heuristics = {kind: {"kind": kind} for kind in KINDS[:3]}
    objective = "value"

    def __init__(self, maximize=False):
        self.maximize = maximize

    def subdomains(self):
        return [Subdomain("zero", lambda seed: 0)]

    def solve(self, heuristic, instance, seed):
        kind, sign = heuristic["kind"], -1 if self.maximize else 1
        match kind:
            case "unsolved":
                return Outcome(status="unsolved")
            case "refutes":
                return Outcome({"infeasible": 1}, status="unsolved")
            case "raises":
                raise RuntimeError("no luck")
            case "hangs":
                time.sleep(3600)
            case "censored":
                return Outcome(sign * (seed % 10), status="censored")
            case "lucky":
                return {"value": 0, "optimal": 1}
        mean, spread = {"steady": (1000, 2), "wild": (1010, 40), "poor": (1200, 10)}[kind]
        cost = instance + round(random.Random(seed).gauss(mean, spread))
        return Outcome(sign * cost, solution=[kind, seed])

    def read(self, path):
        return [int(line) for line in read_text(path).split()]


def arms(*kinds):
    return {kind: {"kind": kind} for kind in kinds}
