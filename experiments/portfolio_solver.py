"""A portfolio for CP-SAT on three small families, which the rule must tell apart by features.

python experiments/portfolio_solver.py WORK [--effort 100] [--seed 0]
"""

import argparse
import sys
from pathlib import Path

import teacher
from teacher_problems.solvers import CpSat

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
from generate import FAMILIES, generate

import solver_families

FAMILIES |= solver_families.FAMILIES
SCALES = {"job-shop": 0.9, "knapsacks": 0.7, "tour": 0.8}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--effort", type=float, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for family, scale in SCALES.items():
        generate(family, options.work / "instances" / family, 80, scale)
    problem = CpSat(options.work / "instances", cutoff=1)
    path = options.work / f"study-{options.seed}"
    settings = {"effort": options.effort, "seed": options.seed, "path": path}
    print(teacher.learn(problem, portfolio=3, n_jobs=1, **settings))


if __name__ == "__main__":
    main()
