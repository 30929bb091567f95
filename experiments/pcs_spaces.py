"""Real PCS files against ConfigSpace, and teacher's own time for a run in large spaces.

python experiments/pcs_spaces.py agreement FOLDER
python experiments/pcs_spaces.py overhead FILE...
"""

import time
import warnings
import zlib
from pathlib import Path

import click
import numpy as np

from teacher import Problem, Subdomain, learn, read_space


@click.group()
def main():
    pass


def sampled(space, count):
    rng, found = np.random.default_rng(0), []
    while len(found) < count:
        columns = [gene.values_at(rng.random(count)) for gene in space.values()]
        rows = (dict(zip(space, row, strict=True)) for row in zip(*columns, strict=True))
        found += filter(None, map(space.admit, rows))
    return found[:count]


@main.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--samples", default=1000)
def agreement(folder, samples):
    warnings.simplefilter("ignore")
    from ConfigSpace import Configuration
    from ConfigSpace.read_and_write import pcs, pcs_new

    for file in sorted(folder.glob("*.pcs")):
        ours, lines = read_space(file), file.read_text(errors="replace").splitlines()
        try:
            theirs = pcs.read(lines)
        except NotImplementedError:
            theirs = pcs_new.read(lines)
        invalid = []
        for heuristic in sampled(ours, samples):
            try:
                Configuration(theirs, dict(heuristic))
            except ValueError as error:
                invalid.append(error)
        counts = len(ours), len(ours.default), len(ours.forbidden)
        known = len(theirs), len(dict(theirs.get_default_configuration()))
        is_same = counts == (*known, len(theirs.forbidden_clauses))
        print(
            file.name, counts, "same" if is_same else known, len(invalid), "invalid", *invalid[:1]
        )


class Trivial(Problem):
    def __init__(self, file):
        self.space = read_space(file)

    def subdomains(self):
        return [Subdomain("all", lambda seed: seed)]

    def solve(self, heuristic, instance, seed):
        """Every parameter has an effect, so the search keeps busy."""
        effects = (zlib.crc32(f"{n}{str(v)[:2]}".encode()) % 100 for n, v in heuristic.items())
        return 1 + sum(effects) / len(heuristic) + seed % 100 / 100


@main.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option("--budget", default=500)
def overhead(files, budget):
    learn(Trivial(files[0]), budget=30, n_jobs=1)  # so that imports do not count
    for file in files:
        problem, began = Trivial(file), time.process_time()
        runs = len(learn(problem, budget=budget, n_jobs=1).runs)
        each = 1000 * (time.process_time() - began) / runs
        print(f"{file.name}: {len(problem.space)} parameters, {runs} runs, {each:.1f} CPU ms a run")


if __name__ == "__main__":
    main()
