"""The cost of the framework itself: its time and memory on a solver that does nothing.

python experiments/large_study.py [RUNS]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from teacher import Problem, Real, Space, Subdomain, learn


class Nothing(Problem):
    space = Space({"x": Real(0, 1, default=0.1), "y": Real(0, 1, default=0.9)})

    def subdomains(self):
        return [Subdomain(name, int) for name in "abc"]

    def solve(self, heuristic, instance, seed):
        x, y = heuristic["x"], heuristic["y"]
        return (x - 0.7) ** 2 + y + hash((x, seed)) % 1000 / 1000


def seconds_to_show(folder):
    started = time.perf_counter()
    command = [sys.executable, "-m", "teacher", "show", folder]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main(runs=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        while_running = []

        def show_near_the_end(update):
            if update.step == "validate" and not while_running:
                while_running.append(seconds_to_show(folder))

        started = time.perf_counter()
        study = learn(Nothing(), budget=runs, n_jobs=1, path=folder, progress=show_near_the_end)
        seconds = time.perf_counter() - started - while_running[0]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak /= 2**20 if sys.platform == "darwin" else 2**10
        size = Path(folder, "study.db").stat().st_size / 2**20
        count = len(study.runs)
        print(f"{count:,} runs in {seconds:.1f} s: {1000 * seconds / count:.3f} ms a run")
        print(f"peak memory {peak:.0f} MB; study.db {size:.0f} MB")
        print(
            f"show: {while_running[0]:.2f} s while running, {seconds_to_show(folder):.2f} s after"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
