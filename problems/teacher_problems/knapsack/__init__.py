"""The 0/1 knapsack problem: learn which item to branch on."""

from teacher_problems.knapsack.items import Items, random_items
from teacher_problems.knapsack.problem import VARIABLES, Knapsack

__all__ = ["VARIABLES", "Items", "Knapsack", "random_items"]
