"""Learned packing rules beside the classical ones and FunSearch's, over several learning seeds.

Studies are kept under runs/, so a second call only measures. Prints a Markdown table for each part.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from teacher import evaluate, learn
from teacher_problems.bin_packing import BinPacking, Items, random_items
from teacher_problems.bin_packing.problem import UNSEEN

BUDGETS = {
    "uniform": 240_000,
    "uniform-any-length": 240_000,
    "weibull": 15_000,
    "mixed": BinPacking.budget,
}
RAW_BUDGETS = {"uniform": 480_000, "weibull": 60_000}
FRESH = 2**40  # instance seeds from here on are past any that a study draws


def funsearch_or(rooms, size):
    """The rules of Romera-Paredes et al. (Nature, 2024) score all the bins that an item fits."""
    scores = np.array([4, 3, 2, 1, 0.9, 0.95, 0.97, 0.98, 0.99])
    return scores[np.searchsorted([2, 3, 5, 7, 9, 12, 15, 21], rooms - size)]


def funsearch_weibull(rooms, size):
    values = (rooms - rooms.max()) ** 2 / size + rooms**2 / size**2 + rooms**2 / size**3
    return np.diff(np.where(rooms > size, -values, values), prepend=0)


def bins_by_scores(score, items):
    rooms, reach = np.full(len(items.sizes), items.capacity), 0
    for size in items.sizes.tolist():
        # Past the second empty bin at the end, neither rule's score changes.
        fitting = np.flatnonzero(rooms[: reach + 2] >= size)
        chosen = fitting[score(rooms[fitting], size).argmax()]
        rooms[chosen] -= size
        reach = max(reach, chosen + 1)
    return np.count_nonzero(rooms < items.capacity)


FUNSEARCH_OR = {"FunSearch, OR": partial(bins_by_scores, funsearch_or)}
FUNSEARCH_WEIBULL = {"FunSearch, Weibull": partial(bins_by_scores, funsearch_weibull)}


def packer(changes, inputs="designed"):
    problem = BinPacking(inputs=inputs)
    heuristic = problem.space.heuristic(changes)
    return lambda items: problem.solve(heuristic, items, 0).value["value"]


def excesses(bins_used, instances):
    """Each instance's share of FunSearch's measure, which is their mean."""
    bounds = np.array([items.bound for items in instances])
    return 100 * (np.array([bins_used(items) for items in instances]) - bounds) / bounds.mean()


def half_width(values):
    return stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)


def fresh(distribution, count, instances):
    return [random_items(distribution, count, FRESH + seed) for seed in range(instances)]


def random_distribution(seed, count, instances=30):
    """A mixture of up to three beta distributions, on a random range of a random capacity."""
    rng = np.random.default_rng([FRESH, seed])
    capacity, parts = int(20 * 50 ** rng.random()), rng.integers(1, 4)
    low, high = rng.uniform(0, 0.3), rng.uniform(0.4, 1)
    shapes = 0.5 * 20 ** rng.random((2, parts))
    shares = rng.beta(*shapes[:, rng.integers(parts, size=(instances, count))])
    sizes = np.ceil(capacity * (low + (high - low) * shares)).astype(int)
    return [Items(capacity, row) for row in sizes]


def named_rules(shipped):
    """The classical ones, a shipped one, and the forecast, which shows what learning adds to it."""
    names = ("first-fit", "best-fit", "sum-of-squares", shipped)
    rules = {name: packer(BinPacking.heuristics[name]) for name in names}
    return rules | {"-loss": packer({"priority": "-loss"})}


def learned_rules(sizes, inputs, budget, seeds):
    """Each seed's pick. The one to ship is chosen on new cases of the learning subdomains."""
    problem, picks = BinPacking(sizes=sizes, inputs=inputs), {}
    for seed in range(seeds):
        start, path = time.process_time(), f"runs/bin-packing/{sizes}-{inputs}-{budget}-{seed}"
        study = learn(problem, budget=budget, seed=seed, n_jobs=1, path=path)
        picks[f"seed {seed}"] = study.best
        print(f"seed {seed}, {time.process_time() - start:.0f} CPU s: {study.best['priority']}")
    learning = [each for each in problem.subdomains() if each.role != "test"]
    problem.subdomains = lambda: learning
    cases = 1000 if sizes == "uniform-any-length" else 100  # short lists are quick, and say little
    overall = evaluate(problem, picks, cases=cases, n_jobs=1).overall
    print("highest Pwin:", max(overall, key=lambda row: row["pwin"])["heuristic"])
    return {name: packer(pick, inputs) for name, pick in picks.items()}


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_excesses(rivals, learned, sets, digits):
    print_row("excess, %", *sets)
    print_row(*["---"] * (len(sets) + 1))
    means = {}
    for name, rule in (rivals | learned).items():
        results = [excesses(rule, instances) for instances in sets.values()]
        means[name] = np.array([each.mean() for each in results])
        print_row(name, *(f"{r.mean():.{digits}f} ± {half_width(r):.{digits}f}" for r in results))
    medians = np.median([means[name] for name in learned], axis=0)
    print_row("median seed", *(f"{median:.{digits}f}" for median in medians))


def print_leads(title, rules, sets):
    """Against best fit, on each distribution by a paired t-test at 5%."""
    best_fit = [excesses(packer({}), instances) for instances in sets]
    print(f"\n{len(sets)} {title}, on which best fit's mean is {np.mean(best_fit):.2f}%")
    print_row("rule", "change in excess", "better", "level", "worse", "worst change")
    print_row(*["---"] * 6)
    for name, rule in rules.items():
        changes = np.array([excesses(rule, instances) for instances in sets]) - best_fit
        means, margins = changes.mean(axis=1), np.array([half_width(row) for row in changes])
        counts = (means < -margins).sum(), (abs(means) <= margins).sum(), (means > margins).sum()
        change = f"{means.mean():+.2f} ± {half_width(means):.2f}"
        print_row(name, change, *map(str, counts), f"{means.max():+.2f}")


def uniform(learned, options):
    sets = {f"{n} items": fresh("uniform", n, 60_000 // n) for n in (30, 60, 120, 250, 500, 1000)}
    for number in range(1, 5) if options.or_library else ():
        named = BinPacking().read(options.or_library / f"binpack{number}.txt")
        sets[f"OR{number}"] = list(named.values())
    print_excesses(named_rules("uniform") | FUNSEARCH_OR, learned, sets, digits=2)


def weibull(learned, options):
    instances = {5000: 50, 10_000: 25, 100_000: 5}
    sets = {f"{n:,} items": fresh("weibull", n, count) for n, count in instances.items()}
    if options.weibull_files:
        sets["files"] = [BinPacking().read(path)[0] for path in options.weibull_files]
    print_excesses(named_rules("weibull") | FUNSEARCH_WEIBULL, learned, sets, digits=3)


def mixed(learned, options):
    rules = named_rules("learned") | learned
    print_leads("held-out subdomains", rules, [fresh(name, 500, 100) for name in UNSEEN])
    for count in (100, 500):
        sets = [random_distribution(seed, count) for seed in range(50)]
        print_leads(f"random distributions at {count:,} items", rules | FUNSEARCH_WEIBULL, sets)


def main():
    parts = {"uniform": uniform, "uniform-any-length": uniform, "weibull": weibull, "mixed": mixed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts)
    parser.add_argument("--inputs", choices=["designed", "raw"], default="designed")
    parser.add_argument("--or-library", type=Path, help="a folder with binpack1.txt to 4")
    parser.add_argument("--weibull-files", type=Path, nargs="+", help="in BPPLIB's layout")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    budgets = RAW_BUDGETS if options.inputs == "raw" else BUDGETS
    for name in options.parts or budgets:
        budget = budgets.get(name, BUDGETS[name])
        print(f"\n{name}, {budget:,} runs a seed")
        parts[name](learned_rules(name, options.inputs, budget, options.seeds), options)


if __name__ == "__main__":
    main()
