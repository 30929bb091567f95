"""Our own CPU time for each run of a program, and how soon four common mistakes stop a study."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from teacher import Command, Real, Space, learn

SPACE = Space({f"x{gene}": Real(0, 1, default=0.5) for gene in range(8)})
ECHO = Command(
    command=["echo", "cost {x0} {instance} {seed}", "{parameters}"],
    space=SPACE,
    instances={name: {"values": range(50)} for name in "abc"},
    measures={"cost": r"cost (\S+)"},
    cutoff=10,
)
BUSY = Command(command=["awk", "BEGIN { while (1) ; }", "{parameters}"], space=SPACE, cutoff=10)
SLEEP = Command(command=["sh", "-c", "sleep 1", "{parameters}"], space=SPACE, cutoff=10)
SCENARIO = """\
command = ["echo", "cost {x}", "{instance}", "{seed}"]
instances = "data"
space.x = { type = "real", low = 0, high = 1, default = 0.5 }
measures.cost = 'cost (\\S+)'
"""
MISTAKES = {
    "a mistyped key": ("instances", "instance"),
    "a missing program": ("echo", "no-such-solver"),
    "an empty folder": ('"data"', '"empty"'),
    "a pattern that never matches": ("'cost", "'price"),
}


def repeated(call, runs):
    for _ in range(runs):
        call()
    return runs


def report(label, make_runs):
    """The program's own time is its process's, and so is not counted."""
    milliseconds = []
    for seed in range(3):
        start = time.process_time()
        runs = make_runs(seed)
        milliseconds.append(1000 * (time.process_time() - start) / runs)
    median = statistics.median(milliseconds)
    print(f"| {label} | {median:.2f} | {min(milliseconds):.2f} to {max(milliseconds):.2f} |")


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def report_mistakes(folder):
    for name in ("data", "empty"):
        (folder / name).mkdir()
    (folder / "data" / "one").touch()
    for label, (old, new) in MISTAKES.items():
        (folder / "s.toml").write_text(SCENARIO.replace(old, new, 1))
        command, start = [sys.executable, "-m", "teacher", "learn", "s.toml"], children_seconds()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        cause = done.stderr.splitlines()[-1]
        print(f"| {label} | {children_seconds() - start:.1f} | {done.returncode} | {cause} |")


if __name__ == "__main__":
    learn(ECHO, budget=100, n_jobs=1)  # imports are not part of a run's cost
    default = SPACE.default
    print("| what | CPU ms a run, median of 3 | range |\n|---|---|---|")
    bare = ["echo", "cost 1"]
    report(
        "subprocess.run",
        lambda _: repeated(lambda: subprocess.run(bare, stdout=subprocess.PIPE), 200),
    )
    report("one run", lambda _: repeated(lambda: ECHO.solve(default, 1, 1), 200))
    report("one run of 1 s", lambda _: repeated(lambda: SLEEP.solve(default, 1, 1), 3))
    report("a capped run", lambda _: repeated(lambda: BUSY.solve(default, 1, 1, 0.03), 10))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report(
            "a saved study of 2,000 runs",
            lambda s: len(learn(ECHO, budget=2000, seed=s, n_jobs=1, path=folder / str(s)).runs),
        )
        print("\n| mistake | CPU seconds | exit status | last line |\n|---|---|---|---|")
        report_mistakes(folder)
