"""The problem of the studies in storage/format_1, which the first release wrote."""

import random

from teacher import Outcome, Paper, Problem, Real, Space, Subdomain

METHODS = {"guided": "guided", "paper": Paper(runs=20, generations=2, verified=2, top=1)}


class Valley(Problem):
    space = Space({"x": Real(0, 1, default=0.1)})

    def subdomains(self):
        return [Subdomain("listed", range(1, 41)), Subdomain("made", lambda seed: seed % 7 + 50)]

    def solve(self, heuristic, instance, seed):
        if heuristic["x"] > 0.9:
            return Outcome(status="failed", error="timeout: no result in 1 s")
        luck = random.Random(f"{seed} {heuristic['x']}").uniform(1, 1.05)
        return round(luck * (1 + 9 * (heuristic["x"] - 0.6) ** 2), 3)
