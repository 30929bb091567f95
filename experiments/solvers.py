"""The ready-made solvers against their defaults, and against Optuna and irace on the same spaces.

Each tuner's options are written to the solver's own file. The solver is then timed without
teacher, with that file and with none, on fresh instances and on larger ones. A speed-up is the
ratio of the total CPU times. Optuna and irace get twice teacher's solver time, the same cutoff,
and PAR-10. irace needs `Rscript` with conda-forge's `r-irace`.

    python experiments/solvers.py WORK                      # about 6 CPU hours
    python experiments/solvers.py WORK --effort 40 --tuners teacher --fresh 20 --larger 8
"""

import argparse
import json
import math
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import teacher
from teacher_problems.solvers import Cadical, CpSat, Highs, Scip

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
from generate import generate

SOLVERS = {"highs": Highs, "scip": Scip, "cp-sat": CpSat, "cadical": Cadical}
JOBS = [
    "highs/auction", "highs/set-cover", "scip/facilities", "scip/auction",
    "cp-sat/job-shop", "cp-sat/knapsacks", "cadical/random-sat", "cadical/colouring",
]  # fmt: skip
LARGER = {"highs": 1.3, "scip": 1.3, "cp-sat": 1.2, "cadical": 1.12}


def highs_alone(options, file):
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    assert highs.readOptions(str(options)).name == "kOk"
    highs.readModel(str(file))
    highs.run()
    return highs.getObjectiveValue()


def scip_alone(options, file):
    from pyscipopt import Model

    model = Model()
    model.hideOutput()
    model.readParams(str(options))
    model.readProblem(str(file))
    model.optimize()
    return model.getObjVal()


def cp_sat_alone(options, file):
    from ortools.sat.python import cp_model

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    model.proto.parse_text_format(file.read_text())
    solver.parameters.num_workers = 1
    assert solver.parameters.merge_text_format(options.read_text())
    assert solver.solve(model) == cp_model.OPTIMAL
    return solver.objective_value


def cadical_alone(options, file):
    command = ["cadical", "-q", "-n", *options.read_text().split(), file]
    return subprocess.run(command, capture_output=True).returncode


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


def problem_for(solver, folder, effort):
    problem = SOLVERS[solver](folder / "learn")
    problem.plan_cutoff(effort, None)
    problem.effort_rules()
    return problem


def par10(problem, heuristic, file, seed):
    """The cost, and the seconds spent. CaDiCaL has no limit of its own in `run`."""
    settings = problem.settings(heuristic)
    if isinstance(problem, Cadical):
        command = ["cadical", "-q", "-n", f"--seed={seed}", *problem.written(settings).split()]
        command = ["timeout", str(problem.cutoff), *command, file]
        ended, seconds = timed(lambda: subprocess.run(command, capture_output=True))
        is_solved = ended.returncode in (10, 20)
    else:
        answer, seconds = timed(problem.run, settings, Path(file), seed, problem.cutoff)
        is_solved = answer.proof
    return (seconds if is_solved else 10 * problem.cutoff), seconds


def with_optuna(solver, folder, effort, seed, instances=12):
    """TPE from the defaults, with the Wilcoxon pruner, which Optuna offers for such work."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    problem, rng, spent = problem_for(solver, folder, effort), np.random.default_rng(seed), [0.0]
    files = rng.choice(sorted((folder / "learn").iterdir()), instances, replace=False)

    def suggest(trial, name, gene):
        if not isinstance(gene, teacher.Real):
            return trial.suggest_categorical(name, gene.choices)
        draw = trial.suggest_int if isinstance(gene, teacher.Integer) else trial.suggest_float
        return draw(name, gene.low, gene.high, log=gene.log)

    def objective(trial):
        values = {name: suggest(trial, name, gene) for name, gene in problem.space.items()}
        heuristic, costs = problem.space.heuristic(values), []
        for step in rng.permutation(instances).tolist():
            cost, seconds = par10(problem, heuristic, files[step], step)
            spent[0] += seconds
            costs.append(cost)
            trial.report(cost, step)
            if len(costs) < instances and (trial.should_prune() or spent[0] > 2 * effort):
                raise optuna.TrialPruned
        return np.mean(costs)

    sampler, pruner = optuna.samplers.TPESampler(seed=seed), optuna.pruners.WilcoxonPruner()
    study = optuna.create_study(sampler=sampler, pruner=pruner)
    study.enqueue_trial({name: gene.default for name, gene in problem.space.items()})
    while spent[0] < 2 * effort:
        study.optimize(objective, n_trials=1)
    best = problem.space.heuristic(study.best_params)
    return problem.as_solver_options(best), f"{len(study.trials)} trials"


IRACE = r"""
library(irace)
given <- commandArgs(TRUE)
requests <- fifo("requests", "w", blocking = TRUE)
answers <- fifo("answers", "r", blocking = TRUE)
runner <- function(experiment, scenario) {
  values <- unlist(experiment$configuration)
  writeLines(paste(c(experiment$instance, experiment$seed, values), collapse = "\t"), requests)
  flush(requests)
  found <- scan(text = readLines(answers, 1), quiet = TRUE)
  list(cost = found[1], time = 100 * found[2])  # it first guesses that a run takes 1
}
parameters <- readParameters("parameters.txt")
best <- irace(list(
  targetRunner = runner, parameters = parameters, configurationsFile = "defaults.txt",
  instances = list.files("learn", full.names = TRUE), logFile = "", quiet = TRUE,
  maxTime = 100 * as.numeric(given[1]), seed = as.integer(given[2])
))
writeLines(paste(unlist(best[1, parameters$names]), collapse = "\t"), "best.txt")
"""


def with_irace(solver, folder, effort, seed):
    """R asks this process for each run, so that no run pays for starting Python."""

    problem = problem_for(solver, folder, effort)
    genes, lines, defaults = problem.space.parameters, [], []
    for number, gene in enumerate(genes.values()):
        if isinstance(gene, teacher.Real):
            kind = "ri"[isinstance(gene, teacher.Integer)] + ",log" * gene.log
            domain, default = (gene.low, gene.high), gene.default
        else:
            kind = "co"[isinstance(gene, teacher.Ordinal)]
            domain, default = tuple(range(len(gene.choices))), gene.choices.index(gene.default)
        lines.append(f'p{number} "" {kind} {domain}\n')
        defaults.append(str(default))
    (folder / "parameters.txt").write_text("".join(lines))
    header = " ".join(re.findall(r"^\w+", "".join(lines), re.MULTILINE))
    (folder / "defaults.txt").write_text(f"{header}\n{' '.join(defaults)}\n")
    (folder / "tune.R").write_text(IRACE)

    def heuristic(fields):
        values = (
            float(field) if isinstance(gene, teacher.Real) else gene.choices[int(field)]
            for gene, field in zip(genes.values(), fields, strict=True)
        )
        return problem.space.heuristic(dict(zip(genes, values, strict=True)))

    for pipe in (folder / "requests", folder / "answers"):
        pipe.unlink(missing_ok=True)
        os.mkfifo(pipe)
    runs, command = 0, ["Rscript", "tune.R", str(round(2 * effort)), str(seed + 1)]
    with (
        subprocess.Popen(command, cwd=folder) as irace,
        (folder / "requests").open() as requests,
        (folder / "answers").open("w") as answers,
    ):
        for file, its_seed, *fields in map(str.split, requests):
            found = par10(problem, heuristic(fields), folder / file, int(its_seed) % 10**9)
            print(*found, file=answers, flush=True)
            runs += 1
    assert irace.returncode == 0
    best = heuristic((folder / "best.txt").read_text().split())
    return problem.as_solver_options(best), f"{runs} runs"


TUNERS = {"teacher": with_teacher, "optuna": with_optuna, "irace": with_irace}


def speed_up(solver, options, files):
    """The ratio, the defaults' mean seconds, and the number of answers that differ."""
    none = options.with_name("none.txt")
    none.write_text("")
    ALONE[solver](options, files[0])  # so that no import is timed
    pairs = [[timed(ALONE[solver], each, file) for each in (none, options)] for file in files]
    differing = sum(not math.isclose(a, b, rel_tol=2e-4) for (a, _), (b, _) in pairs)
    default, tuned = np.mean([[seconds for _, seconds in pair] for pair in pairs], axis=0)
    return default / tuned, default, differing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for instances, studies and options")
    parser.add_argument("--jobs", nargs="+", default=JOBS, metavar="SOLVER/FAMILY")
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=list(TUNERS))
    parser.add_argument("--effort", type=float, default=500, help="teacher's solver seconds")
    parser.add_argument("--fresh", type=int, default=100)
    parser.add_argument("--larger", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    print("| job | tuner | | fresh (defaults' s) | larger (defaults' s) | other answers |")
    print("|---" * 6 + "|")
    for job in given.jobs:
        (solver, family), folder = job.split("/"), given.work.resolve() / job
        if not (folder / "learn").exists():
            generate(family, folder / "learn")
        fresh = generate(family, folder / "fresh", given.fresh, first_seed=1000)
        larger = generate(family, folder / "larger", given.larger, LARGER[solver], 2000)
        for tuner in given.tuners:
            text, about = TUNERS[tuner](solver, folder, given.effort, given.seed)
            options = folder / f"{tuner}-{given.effort:g}-{given.seed}.txt"
            options.write_text(text)
            found = [speed_up(solver, options, files) for files in (fresh, larger) if text]
            cells = [f"{ratio:.2f} ({seconds:.2f})" for ratio, seconds, _ in found] or ["1", "1"]
            row = job, tuner, about, *cells, str(sum(differing for *_, differing in found))
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
