"""One irace folder, tuned by irace and by `teacher learn` with half of irace's runs.

Both picks are then run on the folder's test instances, with the same fresh seeds. The score is
the geometric mean of the cost against the defaults'; the mean cost of each family against the
defaults', averaged over the families, is given beside it.

It needs `minisat`, and `Rscript` with irace (conda-forge's `r-irace`), on the PATH. Finished
tunings are kept in the work folder, so the tools can be run one at a time.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
from folder import FAMILIES, TEST, write_folder
from scipy import stats

BUDGET = 2000  # as in the folder's scenario
TEST_SEEDS = 2


def output_of(folder, *command):
    return subprocess.check_output(list(map(str, command)), cwd=folder, text=True)


def with_irace(folder, seed):
    log = output_of(
        folder, "Rscript", "-e", "irace::irace_cmdline()", "--scenario", "scenario.txt",
        "--seed", seed, "--log-file", f"irace-{seed}.Rdata",
    )  # fmt: skip
    return re.search(r"as commandlines.*\n *\d+ +(.*)", log)[1]


def with_teacher(folder, seed):
    from teacher.external.irace import read_scenario

    printed = output_of(
        folder, sys.executable, "-m", "teacher", "learn", "scenario.txt", "--budget", BUDGET // 2,
        "--seed", seed, "--jobs", 1, "--out", f"teacher-{seed}", "--json",
    )  # fmt: skip
    problem = read_scenario(folder / "scenario.txt")
    # The pick, and not `best`: the verdict that chooses `best` has seen the test instances.
    return problem.command_line(problem.space.heuristic(json.loads(printed)["pick"]))


TOOLS = {"irace": with_irace, "teacher": with_teacher}


def costs_on_test(folder, switches):
    """A row for each family. Without switches MiniSat has its defaults."""

    def cost(family, case):
        instance, seed = f"test/{family}/{case % TEST}.cnf", 10**6 + case
        return float(output_of(folder, "./target-runner", 0, 0, seed, instance, *switches.split()))

    return [[cost(family, case) for case in range(TEST * TEST_SEEDS)] for family in FAMILIES]


def tuned(folder, tool, seed):
    file = folder / f"{tool}-{seed}.json"
    if not file.exists():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        switches = TOOLS[tool](folder, seed)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        costs = costs_on_test(folder, switches)
        file.write_text(json.dumps({"switches": switches, "seconds": seconds, "costs": costs}))
    return json.loads(file.read_text())


def with_interval(values):
    return f"{np.mean(values):.3f} ± {stats.sem(values) * stats.t.ppf(0.975, len(values) - 1):.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the set-up and the results")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    folder = options.work.resolve()
    if not (folder / "scenario.txt").exists():
        write_folder(folder)
    default = np.array(costs_on_test(folder, "")) + 1  # a formula can need no propagation
    print("| tuner | geometric mean | mean |", " | ".join(FAMILIES), "| CPU seconds |")
    print("|---" * (4 + len(FAMILIES)) + "|")
    scores = {}
    for tool in options.tools:
        results = [tuned(folder, tool, seed) for seed in range(1, options.seeds + 1)]
        costs = np.array([result["costs"] for result in results]) + 1
        by_family = stats.gmean(costs / default, axis=2)
        means = (costs.mean(axis=2) / default.mean(axis=1)).mean(axis=1)
        scores[tool] = [stats.gmean(by_family, axis=1), means, *by_family.T]
        seconds = np.mean([result["seconds"] for result in results])
        print(f"| {tool} |", " | ".join(map(with_interval, scores[tool])), f"| {seconds:.0f} |")
    if len(scores) == 2:
        pairs = zip(scores["teacher"], scores["irace"], strict=True)
        tests = [stats.ttest_ind(*pair, equal_var=False).confidence_interval() for pair in pairs]
        cells = (f"{(low + high) / 2:+.3f} ± {(high - low) / 2:.3f}" for low, high in tests)
        print("| teacher minus irace |", " | ".join(cells), "| |")


if __name__ == "__main__":
    main()
