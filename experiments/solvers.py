"""The ready-made solvers against their defaults, and against Optuna and irace on the same spaces.

Each tuner's options are written to the solver's own file. The solver is then timed without
teacher, with each file and with none in turn, on fresh instances and on larger ones. A speed-up is
the ratio of the total CPU times, with a 95% bootstrap interval over the instances.

Optuna and irace get twice teacher's solver time, the same conditions, cutoff and PAR-10, and the
defaults to start from. Their runs are made and timed as teacher's are. irace needs `Rscript` with
conda-forge's `r-irace`. What is in WORK already is not tuned again.

    python experiments/solvers.py WORK                      # about 6 CPU hours
    python experiments/solvers.py WORK --effort 50 --tuners teacher --fresh 30 --larger 10
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import teacher
from teacher.evaluation.job import Task, job_of
from teacher.evaluation.workers import Workers
from teacher_problems.solvers import Cadical, CpSat, Highs, Scip

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
from generate import FAMILIES, generate

import solver_families

FAMILIES |= solver_families.FAMILIES
SOLVERS = {"highs": Highs, "scip": Scip, "cp-sat": CpSat, "cadical": Cadical}
LARGER = {  # for each job, the factor on the size of the larger instances
    "highs/lot-sizing": 1.3, "highs/independent-set": 1.2,
    "scip/assignment": 1.3, "scip/transport": 1.2,
    "cp-sat/project": 1.15, "cp-sat/tour": 1.2,
    "cadical/factoring": 1.1, "cadical/parity": 1.1,
}  # fmt: skip
INSTANCES = 100  # to learn on
LIMIT = 20  # seconds for a run outside teacher, which then has no answer


def highs_alone(options, file):
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    highs.setOptionValue("time_limit", float(LIMIT))
    assert highs.readOptions(str(options)).name == "kOk"
    highs.readModel(str(file))
    highs.run()
    is_stopped = highs.getModelStatus() == highspy.HighsModelStatus.kTimeLimit
    return None if is_stopped else highs.getObjectiveValue()


def scip_alone(options, file):
    from pyscipopt import Model

    model = Model()
    model.hideOutput()
    model.setParam("limits/time", LIMIT)
    model.readParams(str(options))
    model.readProblem(str(file))
    model.optimize()
    return None if model.getStatus() == "timelimit" else model.getPrimalbound()


def cp_sat_alone(options, file):
    from ortools.sat.python import cp_model

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    model.proto.parse_text_format(file.read_text())
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 1, LIMIT
    assert solver.parameters.merge_text_format(options.read_text())
    return solver.objective_value if solver.solve(model) == cp_model.OPTIMAL else None


def cadical_alone(options, file):
    command = ["cadical", "-q", "-n", "-t", str(LIMIT), *options.read_text().split(), file]
    return subprocess.run(command, capture_output=True).returncode or None


ALONE = dict(zip(SOLVERS, (highs_alone, scip_alone, cp_sat_alone, cadical_alone), strict=True))


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(function, *arguments):
    began = cpu_seconds()
    return function(*arguments), cpu_seconds() - began


def with_teacher(solver, folder, effort, seed):
    def run(*arguments):
        command = [sys.executable, "-m", "teacher", *map(str, arguments)]
        return subprocess.check_output(command, cwd=folder, text=True)

    study = f"study-{effort:g}-{seed}"
    limits = "--effort", effort, "--seed", seed, "--jobs", 1
    found = json.loads(run("learn", solver, "--data", "learn", *limits, "--out", study, "--json"))
    about = f"{found['verdict']}, {found['runs']} runs"
    return run("export", study, "--to", "options"), about


class Target:
    """The solver, for another tuner."""

    def __init__(self, solver, folder, effort):
        self.problem = SOLVERS[solver](folder / "learn")
        self.problem.plan_cutoff(effort, None)
        self.workers = Workers(job_of(self.problem), 1)
        self.space, self.runs, self.spent = self.problem.space, 0, 0.0

    def run(self, values, instance, seed, cap=math.inf):
        """The cost, and the seconds spent."""
        task = Task(self.runs, self.space.heuristic(values), 0, instance, seed, cap=cap)
        [result] = self.workers.results([task])
        self.runs, self.spent = self.runs + 1, self.spent + result.effort
        return result.value or 10 * self.problem.cutoff, result.effort

    def found(self, values):
        options = self.problem.as_solver_options(self.space.heuristic(values))
        return options, f"{self.runs} runs in {self.spent:.0f} s"


def with_optuna(solver, folder, effort, seed, instances=20):
    """TPE with the Wilcoxon pruner, which Optuna offers for such work, used as its manual shows."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    target, rng, whole = Target(solver, folder, effort), np.random.default_rng(seed), []
    chosen = rng.choice(INSTANCES, instances, replace=False).tolist()

    def suggest(trial, name, gene):
        if isinstance(gene, teacher.Categorical):
            return trial.suggest_categorical(name, gene.choices)
        if isinstance(gene, teacher.Ordinal):
            return gene.choices[trial.suggest_int(name, 0, len(gene.choices) - 1)]
        draw = trial.suggest_int if isinstance(gene, teacher.Integer) else trial.suggest_float
        return draw(name, gene.low, gene.high, log=gene.log)

    def objective(trial):
        values, costs, conditions = {}, [], target.space.conditions
        for name in sorted(target.space, key=conditions.__contains__):
            if name not in conditions or conditions[name].holds(values):
                values[name] = suggest(trial, name, target.space[name])
        for step in rng.permutation(instances).tolist():
            costs.append(target.run(values, chosen[step], step)[0])
            trial.report(costs[-1], step)
            if len(costs) < instances and (trial.should_prune() or target.spent > 2 * effort):
                break
        if len(costs) == instances:
            whole.append((np.mean(costs), values))
        elif whole:  # a lucky start must not become the trial that others are tested against
            return max(np.mean(costs), 1.001 * min(cost for cost, _ in whole))
        return np.mean(costs)

    sampler, pruner = optuna.samplers.TPESampler(seed=seed), optuna.pruners.WilcoxonPruner()
    study = optuna.create_study(sampler=sampler, pruner=pruner)
    study.enqueue_trial(
        {
            name: g.choices.index(g.default) if isinstance(g, teacher.Ordinal) else g.default
            for name, g in target.space.items()
        }
    )
    with target.workers:
        while target.spent < 2 * effort:
            study.optimize(objective, n_trials=1)
    return target.found(min(whole, key=lambda each: each[0])[1])


IRACE = r"""
library(irace)
given <- as.numeric(commandArgs(TRUE))
requests <- fifo("requests", "w", blocking = TRUE)
answers <- fifo("answers", "r", blocking = TRUE)
runner <- function(experiment, scenario) {
  run <- c(experiment$instance, experiment$seed, experiment$bound, unlist(experiment$configuration))
  writeLines(paste(run, collapse = " "), requests)
  flush(requests)
  spent <- min(scan(text = readLines(answers, 1), quiet = TRUE), experiment$bound)
  list(cost = spent, time = spent)
}
parameters <- readParameters("parameters.txt")
best <- irace(list(
  targetRunner = runner, parameters = parameters, configurationsFile = "defaults.txt",
  instances = seq_len(given[4]) - 1, logFile = "", quiet = TRUE, maxTime = given[1],
  seed = given[2], capping = TRUE, boundMax = given[3], boundPar = 10
))
writeLines(paste(unlist(best[1, parameters$names]), collapse = " "), "best.txt")
"""


def write_for_irace(space, folder):
    """Parameters are named by their number, and choices by their position."""
    names = {name: f"p{number}" for number, name in enumerate(space)}
    lines, defaults = [], []
    for name, gene in space.items():
        if isinstance(gene, teacher.Real):
            kind = "ri"[isinstance(gene, teacher.Integer)] + ",log" * gene.log
            domain, default = (gene.low, gene.high), gene.default
        else:
            kind = "co"[isinstance(gene, teacher.Ordinal)]
            domain, default = tuple(range(len(gene.choices))), gene.choices.index(gene.default)
        condition = ""
        if rule := space.conditions.get(name):
            [parent] = rule.names
            choices = enumerate(space[parent].choices)
            allowed = ", ".join(str(n) for n, choice in choices if rule.holds({parent: choice}))
            condition = f" | {names[parent]} %in% c({allowed})"
        lines.append(f'{names[name]} "" {kind} {domain}{condition}\n')
        defaults.append(str(default) if name in space.default else "NA")
    (folder / "parameters.txt").write_text("".join(lines))
    (folder / "defaults.txt").write_text(f"{' '.join(names.values())}\n{' '.join(defaults)}\n")
    (folder / "tune.R").write_text(IRACE)


def with_irace(solver, folder, effort, seed):
    """With capping. R asks this process for each run, and counts in milliseconds."""
    target = Target(solver, folder, effort)
    write_for_irace(target.space, folder)

    def values(fields):
        return {
            name: float(field) if isinstance(gene, teacher.Real) else gene.choices[int(field)]
            for (name, gene), field in zip(target.space.items(), fields, strict=True)
            if field != "NA"
        }

    for pipe in (folder / "requests", folder / "answers"):
        pipe.unlink(missing_ok=True)
        os.mkfifo(pipe)
    given = round(2000 * effort), seed + 1, round(1000 * target.problem.cutoff), INSTANCES
    with (
        target.workers,
        subprocess.Popen(["Rscript", "tune.R", *map(str, given)], cwd=folder) as irace,
        (folder / "requests").open() as requests,
        (folder / "answers").open("w") as answers,
    ):
        for instance, its_seed, bound, *fields in map(str.split, requests):
            case = int(instance), int(float(its_seed))
            _, seconds = target.run(values(fields), *case, cap=float(bound) / 1000)
            print(round(1000 * seconds, 3), file=answers, flush=True)
    assert irace.returncode == 0
    return target.found(values((folder / "best.txt").read_text().split()))


TUNERS = {"teacher": with_teacher, "optuna": with_optuna, "irace": with_irace}


def tuned(tuner, solver, folder, effort, seed):
    """The file of options, and a few words on the tuning."""
    options = folder / f"{tuner}-{effort:g}-{seed}.txt"
    if not (about := options.with_suffix(".about")).exists():
        text, words = TUNERS[tuner](solver, folder, effort, seed)
        options.write_text(text)
        about.write_text(words)
    return options, about.read_text()


def speed_ups(solver, options, files):
    """For each file of options, a cell of the table. One that is empty is not run again."""
    (none := options[0].with_name("none.txt")).write_text("")
    ALONE[solver](none, min(files, key=os.path.getsize))  # so that no import is timed
    rivals = [none, *filter(os.path.getsize, options)]
    runs = [{each: timed(ALONE[solver], each, file) for each in rivals} for file in files]
    draws = np.random.default_rng(0).integers(len(files), size=(2000, len(files)))
    for each in options:
        pairs = [(run[none], run.get(each, run[none])) for run in runs]
        default, own = np.array([[seconds for _, seconds in pair] for pair in pairs]).T
        answers = [(a, b) for (a, _), (b, _) in pairs]
        wrong = sum(None not in pair and not math.isclose(*pair, rel_tol=2e-4) for pair in answers)
        stopped = "/".join(str(side.count(None)) for side in zip(*answers, strict=True))
        low, high = np.quantile(default[draws].sum(1) / own[draws].sum(1), [0.025, 0.975])
        ratio = f"{default.sum() / own.sum():.2f} ({low:.2f} to {high:.2f})"
        yield f"{ratio}; defaults {default.mean():.2f} s; {wrong} wrong; {stopped} stopped"


def measure(job, given):
    (solver, family), folder = job.split("/"), given.work.resolve() / job
    if not (folder / "learn").exists():
        generate(family, folder / "learn", INSTANCES)
    fresh = generate(family, folder / "fresh", given.fresh, first_seed=1000)
    larger = generate(family, folder / "larger", given.larger, LARGER.get(job, 1.2), 2000)
    found = [tuned(tuner, solver, folder, given.effort, given.seed) for tuner in given.tuners]
    options, about = zip(*found, strict=True)
    cells = (speed_ups(solver, options, files) for files in (fresh, larger))
    for row in zip(given.tuners, about, *cells, strict=True):
        print("|", " | ".join([job, *row]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for instances, studies and options")
    parser.add_argument("--jobs", nargs="+", default=list(LARGER), metavar="SOLVER/FAMILY")
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=list(TUNERS))
    parser.add_argument("--effort", type=float, default=500, help="teacher's solver seconds")
    parser.add_argument("--fresh", type=int, default=100)
    parser.add_argument("--larger", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for job in given.jobs:
        measure(job, given)


if __name__ == "__main__":
    main()
