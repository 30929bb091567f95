"""Our own cost: on a solver that does nothing, beside Optuna, and with one and two workers."""

import statistics
import time

import optuna

from teacher import Problem, Real, Space, Subdomain, learn

GENES, SUBDOMAINS = 8, 3


class Idle(Problem):
    space = Space({f"x{gene}": Real(0, 1, default=0.5) for gene in range(GENES)})

    def __init__(self, busy_seconds=0.0):
        self.busy_seconds = busy_seconds

    def subdomains(self):
        return [Subdomain(str(number), range(50)) for number in range(SUBDOMAINS)]

    def solve(self, heuristic, instance, seed):
        if self.busy_seconds:
            end = time.thread_time() + self.busy_seconds
            while time.thread_time() < end:
                pass
        return (heuristic["x0"] - 0.3) ** 2 + (seed + hash(heuristic["x1"])) % 101 / 1000


def with_teacher(seed, budget, n_jobs=1, busy_seconds=0.0):
    return len(learn(Idle(busy_seconds), budget=budget, seed=seed, n_jobs=n_jobs).runs)


def with_optuna(seed, budget):
    """A trial is one run in each subdomain."""

    def objective(trial):
        values = {name: trial.suggest_float(name, 0, 1) for name in Idle.space}
        return sum(Idle().solve(values, 0, case) for case in range(SUBDOMAINS))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=budget // SUBDOMAINS)
    return len(study.trials) * SUBDOMAINS


def report(label, tune, *arguments, seeds=3):
    milliseconds = []
    for seed in range(seeds):
        start = time.perf_counter()
        runs = tune(seed, *arguments)
        milliseconds.append(1000 * (time.perf_counter() - start) / runs)
    median = statistics.median(milliseconds)
    print(f"| {label} | {median:.3g} | {min(milliseconds):.3g} to {max(milliseconds):.3g} |")
    return median


if __name__ == "__main__":
    with_teacher(0, 100), with_optuna(0, 100)  # imports are not part of a run's cost
    print("| study | ms a run, median of 3 seeds | range |\n|---|---|---|")
    report("Optuna TPE, 2,000 runs", with_optuna, 2000)
    for budget in (2000, 100_000):
        report(f"teacher, {budget:,} runs", with_teacher, budget)
    one = report("teacher, 2,000 runs of 10 ms, one worker", with_teacher, 2000, 1, 0.01)
    two = report("the same, two workers", with_teacher, 2000, 2, 0.01)
    print(f"\nTwo workers give {one / two:.2f} times the throughput of one.")
