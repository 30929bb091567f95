"""The random choices that the scheduling kernels make, all from numba's own generator."""

import numpy as np

from teacher import evaluate_formula, hbss, kernel, vbss
from teacher_problems.dispatching import Rule


@kernel
def seed_choices(seed: int) -> None:
    """Only a kernel can seed numba's generator. Each thread has its own."""
    np.random.seed(seed)


@kernel
def below(limit: int) -> int:
    return int(np.random.random() * limit)


@kernel
def choose(rule: Rule, table: np.ndarray, count: int) -> int:
    """One of the table's first `count` columns, sampled by the rule's scores for them."""
    scores = np.empty(count)
    evaluate_formula(rule.program, table, count, scores)
    if rule.by_rank:
        return hbss(scores, count, rule.exponent, np.random.random())
    return vbss(scores, count, rule.exponent, np.random.random())
