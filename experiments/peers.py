"""`learn` against irace, Optuna and random search, which get twice its solver runs.

The peers tune parameters, so a built-in problem's formula is offered as a sum: each variable is
left out, added or subtracted, with a weight that exists only if it is used. All start from the
baseline, and their answers meet the same fresh cases of the held-out subdomains. The score is
the geometric mean of the nodes against the baseline's, which the peers are told to minimize.

irace runs if `Rscript` on the PATH has it (conda-forge's `r-irace`).
"""

import argparse
import math
import random
import shutil
import subprocess
import tempfile
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import optuna
from joblib import Parallel, delayed

from paper import PROBLEMS, measure, with_interval
from teacher import Categorical, Problem, Real, Space, learn

SIGNS = ("off", "plus", "minus")
LIGHTEST, HEAVIEST = 0.01, 10.0


class WeightedSum(Problem):
    objective = "nodes"

    def __init__(self, problem):
        self.problem, self.noise = problem, problem.noise
        [(self.gene, formula)] = problem.space.items()
        self.variables = formula.variables
        signs = {v: SIGNS[v == str(formula.default)] for v in self.variables}
        self.space = Space(
            {f"sign_{v}": Categorical(SIGNS, default=signs[v]) for v in self.variables}
            | {
                f"weight_{v}": Real(LIGHTEST, HEAVIEST, log=True, default=1) for v in self.variables
            },
            conditions={f"weight_{v}": f"sign_{v} != 'off'" for v in self.variables},
        )
        self.generators = [s.instances for s in problem.subdomains() if s.role == "learn"]
        self._heuristic = lru_cache(100)(lambda text: problem.space.heuristic({self.gene: text}))

    def subdomains(self):
        return self.problem.subdomains()

    def solve(self, heuristic, instance, seed):
        terms = (
            f"{'+' if sign == 'plus' else '-'} {heuristic[f'weight_{v}']} * {v}"
            for v in self.variables
            if (sign := heuristic[f"sign_{v}"]) != "off"
        )
        return self.problem.solve(self._heuristic(" ".join(["0", *terms])), instance, seed)

    def log_nodes(self, values, case):
        """For the peers. The log gives the subdomains one scale, as their manuals advise."""
        instance = self.generators[case % len(self.generators)](case)
        return math.log(self.solve(values, instance, case).value["nodes"])


def with_teacher(problem, budget, seed):
    return learn(problem, budget=budget, seed=seed, n_jobs=1, validation=0).best


def with_optuna(problem, budget, seed, sampler, cases_each):
    def objective(trial):
        for v in problem.variables:
            if trial.suggest_categorical(f"sign_{v}", SIGNS) != "off":
                trial.suggest_float(f"weight_{v}", LIGHTEST, HEAVIEST, log=True)
        return np.mean([problem.log_nodes(trial.params, case) for case in cases])

    first = random.Random(seed).getrandbits(30)
    cases = range(first, first + cases_each * len(problem.generators))
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=sampler(seed=seed))
    study.enqueue_trial(dict(problem.space.default))
    study.optimize(objective, n_trials=budget // len(cases))
    return study.best_params


IRACE = """
answers <- file("stdin", "r")
space <- irace::readParameters("parameters.txt")
tell <- function(head, setting) {
  writeLines(paste(c("", ">>", head, sapply(setting[space$names], as.character)), collapse = "|"))
  flush(stdout())
}
elites <- irace::irace(list(
  parameters = space, configurationsFile = "baseline.txt", logFile = "", quiet = TRUE,
  instances = FIRST + 0:599, sampleInstances = FALSE, maxExperiments = BUDGET, seed = SEED,
  targetRunner = function(experiment, scenario) {
    tell(format(experiment$instance, scientific = FALSE), experiment$configuration)
    list(cost = scan(answers, n = 1, quiet = TRUE))
  }))
tell("best", elites[1, ])
"""


def with_irace(problem, budget, seed):
    """irace asks for each run on its output, and reads the cost from its input."""
    names, default = list(problem.space), problem.space.default
    lines = [f'sign_{v} "" c ({", ".join(SIGNS)})' for v in problem.variables]
    weight = f'"" r,log ({LIGHTEST}, {HEAVIEST})'
    lines += [f'weight_{v} {weight} | sign_{v} != "off"' for v in problem.variables]
    start = [names, [str(default.get(name, "NA")) for name in names]]
    constants = (
        f"FIRST <- {random.Random(seed).getrandbits(30)}; BUDGET <- {budget}; SEED <- {seed + 1}"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "parameters.txt").write_text("\n".join(lines) + "\n")
        Path(folder, "baseline.txt").write_text("".join(" ".join(row) + "\n" for row in start))
        Path(folder, "tune.R").write_text(constants + IRACE)
        pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        with subprocess.Popen(["Rscript", "tune.R"], cwd=folder, text=True, **pipes) as irace:
            for line in irace.stdout:
                if line.startswith("|>>|"):
                    head, *texts = line.strip().split("|")[2:]
                    pairs = zip(names, texts, strict=True)
                    values = {n: t if t in SIGNS else float(t) for n, t in pairs if t != "NA"}
                    if head == "best":
                        return values
                    print(problem.log_nodes(values, int(head)), file=irace.stdin, flush=True)
    raise RuntimeError("irace ended without an answer")


def replicate(name, seed, budget):
    problem = WeightedSum(PROBLEMS[name]())
    tpe, uniform = optuna.samplers.TPESampler, optuna.samplers.RandomSampler
    peers = {
        **({"irace": with_irace} if shutil.which("Rscript") else {}),
        "Optuna TPE, 6 cases a trial": partial(with_optuna, sampler=tpe, cases_each=1),
        "Optuna TPE, 12 cases a trial": partial(with_optuna, sampler=tpe, cases_each=2),
        "random search, 12 cases a trial": partial(with_optuna, sampler=uniform, cases_each=2),
    }
    answers = {("teacher", budget): with_teacher(problem, budget, seed)}
    answers |= {(peer, 2 * budget): tune(problem, 2 * budget, seed) for peer, tune in peers.items()}
    held_out = [s for s in problem.subdomains() if s.role == "test" and "large" not in s.name]
    rivals = [problem.space.default, *answers.values()]
    nodes = np.hstack([measure(problem, each, rivals, 20, seed)[..., 0] for each in held_out])
    return list(answers), 1 - np.exp(np.log(nodes[1:] / nodes[0]).mean(axis=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=["vertex-cover", "tsp"])
    parser.add_argument("--budget", type=int, default=500, help="ours; the peers get twice this")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    print("| problem | tuner | runs | held-out nodes saved | ours minus this |")
    print("|---" * 5 + "|")
    for name in options.problems:
        jobs = (delayed(replicate)(name, seed, options.budget) for seed in range(options.seeds))
        tuners, gains = zip(*Parallel(options.jobs)(jobs), strict=True)
        gains = np.transpose(gains)
        for (tuner, runs), gain in zip(tuners[0], gains, strict=True):
            lead = "" if tuner == "teacher" else with_interval(gains[0] - gain)
            print(f"| {name} | {tuner} | {runs:,} | {with_interval(gain)} | {lead} |", flush=True)


if __name__ == "__main__":
    main()
