"""The knapsack as a problem to learn on."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from teacher import Formula, Heuristic, Outcome, Space, Subdomain
from teacher_problems.branching import BranchAndBound, generated
from teacher_problems.knapsack.items import Items, random_items
from teacher_problems.knapsack.reader import read_items

VARIABLES = [
    "p",  # the item's profit
    "w",  # its weight
    "rate",  # p / w of the critical item, which the bound takes only a part of
    "room",  # the capacity not yet used
    "leftover",  # the room that the bound gives to the critical item
    "slack",  # how far the bound can fall before the node is pruned
]

# Family and number of items.
LEARNING = [
    ("weak", 500), ("close", 100), ("loose-strong", 100),
    ("almost-strong", 32), ("strong", 28), ("inverse", 100),
]  # fmt: skip
HELD_OUT = [
    ("weak", 400), ("close", 120), ("loose-strong", 80),
    ("almost-strong", 30), ("strong", 26), ("inverse", 120),
]  # fmt: skip
LARGE = [("weak", 10_000), ("close", 3000), ("loose-strong", 2500), ("inverse", 5000)]
# A formula that gains 1% on hundreds of items can lose tenfold on thousands. These veto it.
MIDDLING = [("weak", 3000), ("close", 1000), ("loose-strong", 1000), ("inverse", 1500)]
NODE_LIMIT = 300_000


class Knapsack(BranchAndBound):
    """The 0/1 knapsack by branch and bound: which item to branch on."""

    space = Space({"priority": Formula(VARIABLES, default="p / w", use="choice")})
    # Neither the paper nor the default study found anything better than the baseline.
    # Learned with teacher 0.1.0 (commit 3365d97) by
    # teacher learn knapsack --seed 0
    heuristics = {"paper": {"priority": "p / w"}, "learned": {"priority": "p / w"}}
    noise = "none"
    maximizes_value = True
    prices = (0, 130, 1.5, 160, 9)

    def subdomains(self) -> list[Subdomain]:
        usual = generated(random_items, "{}-n{}", LEARNING, HELD_OUT, LARGE, NODE_LIMIT)
        middling = generated(random_items, "{}-n{}", MIDDLING, [], [], NODE_LIMIT)
        return usual + [replace(subdomain, role="pick") for subdomain in middling]

    def solve(self, heuristic: Heuristic, instance: Items, seed: int) -> Outcome:
        from teacher_problems.knapsack.search import search

        order = instance.by_falling_rate()
        tally, visited, is_complete, profit, is_packed = search(
            heuristic["priority"].program,
            instance.profits[order],
            instance.weights[order],
            instance.capacity,
            self.limit_for(instance),
        )
        effort = self.effort(heuristic["priority"], tally, len(order), visited)
        value = profit if instance.profit_scale == 1 else profit / instance.profit_scale
        return self.outcome(effort, is_complete, value, np.sort(order[is_packed == 1]).tolist())

    def read(self, path: Path) -> list[Items] | dict[str, Items]:
        return read_items(path)
