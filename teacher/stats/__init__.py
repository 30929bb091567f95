"""Probability of win, the rules that pick by it, and the test behind the verdict."""

from teacher.stats.choice import choose, highest_mean, within_delta
from teacher.stats.comparison import symmetric_ratio
from teacher.stats.probability import paired_pwin, pwin

__all__ = ["choose", "highest_mean", "paired_pwin", "pwin", "symmetric_ratio", "within_delta"]
