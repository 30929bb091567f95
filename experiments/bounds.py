"""How near learning comes to a known constrained optimum: python experiments/bounds.py"""

import argparse
import math
import random
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from teacher import Problem, Real, Space, Study, Subdomain, learn

GENES = ("effort", "care", "a", "b", "c")
VERDICTS = ("better", "inconclusive", "worse")


@dataclass(eq=False)
class Tradeoff(Problem):
    """Effort and care both lower the area and both cost moves; three more genes are free."""

    ratio: float = 1.0
    noise_of_moves: float = 0.0
    prices: tuple[float, ...] = (1.0, 1.0, 1.0)  # of care, in each subdomain
    last_role: str = "learn"
    slope: float = 1.0  # at 0, moves do not depend on the heuristic

    space = Space({name: Real(0, 1, default=0.2 if name != "effort" else 0.6) for name in GENES})
    objective = "area"

    def __post_init__(self) -> None:
        self.at_most = {"moves": self.ratio}

    def subdomains(self):
        homes = enumerate(zip(self.prices, ("learn", "learn", self.last_role), strict=True))
        return [Subdomain(f"s{n}", [(10**n, price)], role=role) for n, (price, role) in homes]

    def area(self, h) -> float:
        free = sum((h[name] - 0.6) ** 2 for name in "abc") / 3
        return 1 + (1 - h["effort"]) ** 2 / 2 + (1 - h["care"]) ** 2 + free

    def moves(self, h, price: float) -> float:
        return math.exp(self.slope * (2 * h["effort"] + price * h["care"]))

    def solve(self, heuristic, instance, seed):
        (size, price), luck = instance, random.Random(f"{seed} {heuristic.json()}")
        area = self.area(heuristic) * luck.lognormvariate(0, 0.03)
        moves = self.moves(heuristic, price) * luck.lognormvariate(0, self.noise_of_moves)
        return {"area": size * area, "moves": size * moves}

    def excess(self, h) -> float:
        """The true share by which the moves pass their bound, in the worst subdomain."""
        ratios = (self.moves(h, p) / self.moves(self.space.default, p) for p in self.prices)
        return max(ratios) / self.ratio - 1

    def least_area(self) -> float:
        def named(x):
            return dict(zip(GENES, x, strict=True))

        inside = {"type": "ineq", "fun": lambda x: -self.excess(named(x))}
        start, box = [0.1] * len(GENES), [(0, 1)] * len(GENES)
        return minimize(lambda x: self.area(named(x)), start, bounds=box, constraints=inside).fun


PLANTED = {
    "moves without noise": Tradeoff(),
    "moves with 10% noise": Tradeoff(noise_of_moves=0.1),
    "subdomains that differ": Tradeoff(noise_of_moves=0.03, prices=(0.5, 1.0, 1.5)),
    "the tightest only picks": Tradeoff(1.0, 0.03, (0.5, 1.0, 1.5), last_role="pick"),
    "the tightest is held out": Tradeoff(1.0, 0.03, (0.5, 1.0, 1.5), last_role="test"),
    "baseline outside (0.6)": Tradeoff(ratio=0.6, noise_of_moves=0.03),
    "every heuristic at the bound": Tradeoff(noise_of_moves=0.1, slope=0),
}


def cells(problem: Tradeoff, studies: list[Study]) -> list[str]:
    usual, least = problem.area(problem.space.default), problem.least_area()
    shares = [(usual - problem.area(study.pick)) / (usual - least) for study in studies]
    excesses = np.array([problem.excess(study.pick) for study in studies])
    verdicts = np.array([study.verdict for study in studies])
    passed = excesses[verdicts == "better"]
    return [
        f"{np.median(shares):.0%} ({min(shares):.0%})",
        f"{np.median(excesses):+.1%} ({max(excesses):+.1%})",
        "/".join(str(sum(verdicts == verdict)) for verdict in VERDICTS),
        f"{max(passed):+.1%}" if len(passed) else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--methods", nargs="+", default=["guided", "paper"])
    options = parser.parse_args()
    columns = ["share of gain", "excess", "/".join(VERDICTS), "largest excess called better"]
    print("| Problem | Method |", " | ".join(columns), "|")
    print("|---" * (2 + len(columns)) + "|")
    for name, problem in PLANTED.items():
        for method in options.methods:
            settings = {"budget": options.budget, "method": method, "n_jobs": 1}
            studies = [learn(problem, seed=seed, **settings) for seed in range(options.seeds)]
            print(f"| {name} | {method} |", " | ".join(cells(problem, studies)), "|", flush=True)


if __name__ == "__main__":
    main()
