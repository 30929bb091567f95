"""The CPU time and peak memory of each feature, on a usual input and on one ten times as large.

python experiments/timings.py [PATTERN...]

A pattern, such as `read-*`, selects rows by name. Each figure is a whole fresh process with its
workers and solvers, and its memory is that of the largest of them.
"""

import compileall
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
import timeit
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

import teacher
import teacher_problems
from teacher import Formula, Problem, Real, Space, Subdomain


class Nothing(Problem):
    """A solver that takes no time, so that all of a study's time is the framework's."""

    def __init__(self, parameters=2, families=3):
        names = [f"x{number}" for number in range(parameters)]
        self.space = Space({name: Real(0, 1, default=0.1) for name in names})
        self.families = families

    def subdomains(self):
        return [Subdomain(f"family {number}", int) for number in range(self.families)]

    def solve(self, heuristic, instance, seed):
        x, y = heuristic["x0"], heuristic["x1"]
        return (x - 0.7) ** 2 + (1 - y) + hash((x, seed)) % 1000 / 1000


class Sides(Nothing):
    """The best x0 depends on a feature."""

    def features(self, instance):
        return {"side": instance % 100, "noise": instance % 7}

    def solve(self, heuristic, instance, seed):
        is_high = instance % 100 > 50
        return super().solve(heuristic, instance, seed) + 2 * heuristic["x0"] * is_high


class Trade(Nothing):
    objective = "cost", "time"

    def solve(self, heuristic, instance, seed):
        return {"cost": super().solve(heuristic, instance, seed), "time": 1 + heuristic["x1"]}


class Medoid(Problem):
    """One choice, from a matrix."""

    space = Space({"rule": Formula(["x"], matrices=["gaps"], default="x", use="choice")})

    def subdomains(self):
        return [Subdomain("all", partial(jobs, 30))]

    def solve(self, heuristic, instance, seed):
        gaps = abs(instance[0, :, None] - instance[0]) + abs(instance[1, :, None] - instance[1])
        return gaps[heuristic["rule"](x=instance[0], gaps=gaps).argmax()].sum()


def jobs(count, seed):
    return np.random.default_rng(seed).integers(1, 20, (3, count)).astype(float)


class Shop(Problem):
    """A formula, a parameter, two measures and twelve subdomains, so every plot is drawn."""

    space = Space(
        {
            "priority": Formula(["weight", "time", "due"], default="weight", use="rank"),
            "pace": Real(0.5, 2, default=1.5),
        }
    )
    objective = "tardiness"
    heuristics = {"Smith": {"priority": "weight / time"}}

    def subdomains(self):
        return [Subdomain(f"{count} jobs", partial(jobs, count)) for count in range(10, 34, 2)]

    def solve(self, heuristic, instance, seed):
        weight, time, due = instance
        order = np.argsort(-heuristic["priority"](weight=weight, time=time, due=due))
        ends = np.cumsum(time[order]) * (heuristic["pace"] + 1 / heuristic["pace"])
        return {"tardiness": weight[order] @ (ends - 9 * due[order]).clip(0), "flow": ends.sum()}


def pwin_tables(heuristics, missing=0.0):
    """Costs in 100 subdomains, on 30 cases of each."""
    rng = np.random.default_rng(0)
    costs = rng.normal(rng.normal(0, 0.3, (heuristics, 1)), 1, (100, heuristics, 30))
    costs[rng.random(costs.shape) < missing] = np.nan
    return costs


# Input files. Each function gives the lines of a file of size n, with `draw(low, high)` for chance.


def graph(n, draw):
    vertices = 10 * math.isqrt(n)
    yield f"p edge {vertices} {n}"
    for _ in range(n):
        first = draw(1, vertices - 1)
        yield f"e {first} {draw(first + 1, vertices)}"


def distances(n, draw):
    cities = math.isqrt(2 * n)
    yield f"DIMENSION: {cities}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW"
    yield "EDGE_WEIGHT_SECTION"
    for city in range(1, cities):
        yield " ".join(str(draw(1, 9999)) for _ in range(city, cities))


def knapsack(n, draw):
    yield f"{n} {250 * n}"
    yield from (f"{draw(1, 1000)} {draw(1, 1000)}" for _ in range(n))


def weighted_jobs(n, draw):
    for _ in range(n // 100):
        for most in (100, 10, 5000):
            yield " ".join(str(draw(1, most)) for _ in range(100))


def setups(n, draw):
    count = math.isqrt(n)
    yield f"Problem Size: {count}\nBegin Problem Specification"
    for heading, most in (("Process Times:", 100), ("Weights:", 9), ("Duedates:", 50 * count)):
        yield from (heading, *(str(draw(1, most)) for _ in range(count)))
    yield "Setup Times:"
    for before in range(-1, count):
        yield from (f"{before} {job} {draw(0, 50)}" for job in range(count) if job != before)
    yield "End Problem Specification"


def project(n, draw):
    yield f"{n} 5 0 0"
    for activity in range(n + 2):
        later = range(activity + 1, n + 2)[:10]
        lags = (f"[{draw(0, 9)}]" for _ in later)
        yield " ".join(map(str, (activity, 1, len(later), *later, *lags)))
    for activity in range(n + 2):
        needs = (draw(1, 5) * (0 < activity <= n) for _ in range(6))
        yield " ".join(map(str, (activity, 1, *needs)))
    yield "10 10 10 10 10"


def gates(n, draw):
    yield from (f"INPUT(s{signal})" for signal in range(50))
    for signal in range(50, n):
        first, second = (f"s{draw(max(0, signal - 500), signal - 1)}" for _ in range(2))
        yield f"s{signal} = " + (f"NAND({first}, {second})" if signal % 20 else f"DFF({first})")
    yield from (f"OUTPUT(s{signal})" for signal in range(n - 50, n))


def netlist(n, draw):
    yield f"{n} {n}"
    yield from (f"{cell} 3 {cell} {draw(1, n)} {draw(1, n)}" for cell in range(1, n + 1))
    yield "1\n1 1 0 0"


def bookshelf_nets(n, draw):
    for _ in range(n):
        yield from ("NetDegree : 3", *(f"c{draw(0, n - 1)} B : 0.5 -1.5" for _ in range(3)))


def bookshelf_rows(n, draw):
    side = math.isqrt(n) + 1
    for row in range(side):
        yield f"CoreRow Horizontal\nCoordinate : {12 * row}\nHeight : 12\nSitespacing : 1"
        yield f"SubrowOrigin : 0 NumSites : {12 * side}\nEnd"


def bin_items(n, draw):
    yield f"{n}\n150"
    yield from (str(draw(20, 100)) for _ in range(n))


def set_cover(n, draw):
    yield "Minimize"
    yield from (f"+ {draw(1, 100)} x{column}" for column in range(n))
    yield "Subject To"
    for row in range(n):
        yield f"r{row}: " + " + ".join(f"x{draw(0, n - 1)}" for _ in range(10)) + " >= 1"
    yield from ("Binary", *(f"x{column}" for column in range(n)), "End")


def results(n, draw):
    yield "heuristic,subdomain,case,value"
    for run in range(n):
        yield f"h{run % 50},d{run // 50 % 20},{run // 1000},{draw(1, 10**6) / 1000}"


def toml_scenario(n, draw):
    yield 'command = ["./target-runner", "0", "0", "{seed}", "{instance}", "-x", "{x}"]'
    yield f'objective = "cost"\nmeasures.cost = "(.+)"\nbudget = {n}'
    yield 'space.x = { type = "integer", low = 5, high = 10000, default = 5 }'
    yield f"instances.all.values = {list(range(n))}"


FILES = {
    "graph.clq": graph,
    "distances.tsp": distances,
    "items.kp": knapsack,
    "wt100.txt": weighted_jobs,
    "setups.instance": setups,
    "project.sch": project,
    "gates.bench": gates,
    "netlist.txt": netlist,
    "design.aux": lambda n, draw: ["RowBasedPlacement : design.nodes design.nets design.scl"],
    "design.nodes": lambda n, draw: (f"c{cell} {draw(2, 16)} 12" for cell in range(n)),
    "design.nets": bookshelf_nets,
    "design.scl": bookshelf_rows,
    "sizes.bpp": bin_items,
    "cover.lp": set_cover,
    "results.csv": results,
    "scenario.toml": toml_scenario,
    "scenario.txt": lambda n, draw: [f"instances = 1:{n}\nmaxExperiments = {n}"],
    "parameters.txt": lambda n, draw: ['x "-x " i (5, 10000)'],
    "target-runner": lambda n, draw: ["#!/bin/sh\necho $(($4 + ($6 - 400) * ($6 - 400)))"],
}


class Row(NamedTuple):
    """A command is `teacher ...`, or else Python that has this file's names. `{n}` is the size."""

    command: str
    size: int = 0  # the usual one; 0 if the row has none
    unit: str = ""
    files: tuple[str, ...] = ()
    before: str = ""  # not timed: it makes a study, or fills the cache of compiled kernels


def reading(problem, size, unit, *files, kind=Row):
    found = f"from teacher.cli.problems import find_problem; problem = find_problem({problem!r})"
    return kind(f"{found}; problem.read(Path({files[0]!r}))", size, unit, files)


def learning(problem, size, unit="runs", settings="budget={n}, n_jobs=1", before=""):
    return Row(f"teacher.learn({problem}, {settings})", size, unit, before=before)


def with_study(command):
    return Row(command, 10_000, "runs", before=f"{LEARN_SHOP} --method paper --out study")


def warm(command, *details):
    return Row(command, *details, before=command)


HERE = shlex.quote(str(Path(__file__).resolve()))
LEARN_SHOP = f"teacher learn {HERE}:Shop --budget {{n}} --jobs 1"
WARM_SHOP = "Shop().solve(Shop.space.default, jobs(9, 0), 0)"
SMALL_STUDY = "budget=2000, n_jobs=1"
TOML, IRACE = (
    ("scenario.toml", "target-runner"),
    ("scenario.txt", "parameters.txt", "target-runner"),
)
JOBS = ("wt100.txt",)
ROWS = {
    "import": Row("pass"),
    "help": Row("teacher --help"),
    "list": Row("teacher list"),
    "check-python": Row(f"teacher check {HERE}:Nothing --jobs 1"),
    "check-built-in": warm("teacher check vertex-cover --jobs 1"),
    "check-toml": Row("teacher check scenario.toml --jobs 1", 1000, "instances", TOML),
    "check-irace": Row("teacher check scenario.txt --jobs 1", 1000, "instances", IRACE),
    "learn-parameters": learning("Nothing()", 2000),
    "learn-two-workers": learning("Nothing()", 2000, settings="budget={n}, n_jobs=2"),
    "learn-formula": learning("Shop()", 2000, before=WARM_SHOP),
    "learn-matrix": learning("Medoid()", 2000, before="teacher.learn(Medoid(), budget=50)"),
    "learn-portfolio": learning("Sides()", 2000, settings="budget={n}, n_jobs=1, portfolio=3"),
    "learn-front": learning("Trade()", 2000),
    "learn-many-parameters": learning("Nothing(parameters={n})", 10, "parameters", SMALL_STUDY),
    "learn-many-subdomains": learning("Nothing(families={n})", 10, "subdomains", SMALL_STUDY),
    "learn-command-line": Row(
        f"teacher learn {HERE}:Nothing --budget {{n}} --jobs 1", 2000, "runs"
    ),
    "learn-portfolio-command-line": Row(
        f"teacher learn {HERE}:Sides --budget {{n}} --jobs 1 --portfolio 3", 2000, "runs"
    ),
    "learn-front-command-line": Row(
        f"teacher learn {HERE}:Trade --budget {{n}} --jobs 1", 2000, "runs"
    ),
    "learn-built-in": Row(
        "teacher learn vertex-cover --budget {n} --jobs 1",
        100,
        "runs",
        before="teacher check vertex-cover --jobs 1",
    ),
    "learn-toml": Row("teacher learn scenario.toml --jobs 1", 200, "runs", TOML),
    "learn-irace": Row("teacher learn scenario.txt --jobs 1", 200, "runs", IRACE),
    "evaluate": Row(
        "teacher.evaluate(Nothing(), dict(a=dict(), b=dict(x0=0.7)), cases={n}, n_jobs=1)",
        2000,
        "cases",
    ),
    "study-load": with_study("teacher.load('study').best"),
    "study-runs": with_study("list(teacher.load('study').runs)"),
    "study-show": with_study("teacher show study"),
    "study-resume": with_study(f"{LEARN_SHOP} --method paper --out study"),
    "study-report": with_study("teacher report study"),
    "study-export-c": with_study("teacher export study --to c"),
    "study-export-csv": with_study("teacher export study --to csv"),
    "compare": Row("teacher compare results.csv", 100_000, "rows", ("results.csv",)),
    "pwin-paired": Row("list(map(teacher.stats.paired_pwin, pwin_tables({n})))", 100, "heuristics"),
    "pwin-gaps": Row(
        "list(map(teacher.stats.paired_pwin, pwin_tables({n}, 0.1)))", 100, "heuristics"
    ),
    "pwin-eq-2": Row(
        "t = pwin_tables({n}).T; teacher.stats.pwin(t.mean(0), t.std(0), 30, maximize=False)",
        100,
        "heuristics",
    ),
    "multistart-python": Row(
        "arms = dict((str(arm), dict(x0=arm / 5)) for arm in range(5)); "
        "teacher.run_multistart(Nothing(), 0, arms=arms, restarts={n}, n_jobs=1)",
        10_000,
        "restarts",
    ),
    "multistart-command-line": warm(
        "teacher multistart tardiness wt100.txt --jobs 1", 100, "jobs", JOBS
    ),
    "solve": warm("teacher solve tardiness wt100.txt --jobs 1", 1000, "jobs", JOBS),
    "read-vertex-cover": reading("vertex-cover", 50_000, "edges", "graph.clq"),
    "read-tsp": reading("tsp", 100_000, "distances", "distances.tsp", kind=warm),
    "read-knapsack": reading("knapsack", 10_000, "items", "items.kp"),
    "read-tardiness": reading("tardiness", 12_500, "jobs", *JOBS),
    "read-tardiness-setups": reading("tardiness-setups", 25_000, "setups", "setups.instance"),
    "read-rcpsp-max": reading("rcpsp-max", 100, "activities", "project.sch"),
    "read-test-generation": reading("test-generation", 20_000, "gates", "gates.bench"),
    "read-placement": reading("placement", 10_000, "cells", "netlist.txt"),
    "read-bookshelf": reading(
        "placement", 10_000, "cells", "design.aux", "design.nodes", "design.nets", "design.scl"
    ),
    "read-bin-packing": reading("bin-packing", 100_000, "items", "sizes.bpp"),
    "read-scip-branching": reading("scip-branching", 10_000, "rows", "cover.lp"),
}


def measure(command, folder):
    """CPU seconds and megabytes."""
    if command.startswith("teacher "):
        arguments = ["-m", *shlex.split(command)]
    else:
        arguments = ["-c", f"from timings import *; {command}"]
    paths = [str(Path(__file__).resolve().parent), *filter(None, [os.getenv("PYTHONPATH")])]
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command}\n{errors.read()}")
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / megabyte


def cells(row, n, scratch, prepared):
    folder = Path(scratch, str(n))
    folder.mkdir(exist_ok=True)
    for name in row.files:
        # Line by line, because a child's peak memory is never less than this process's.
        with (folder / name).open("w") as file:
            file.writelines(f"{line}\n" for line in FILES[name](n, Random(0).randint))
        (folder / name).chmod(0o755)
    before = row.before.replace("{n}", str(n))
    if before and before not in prepared:
        measure(before, folder)
        prepared.add(before)
    seconds, megabytes = measure(row.command.replace("{n}", str(n)), folder)
    return f"{seconds:.2f} | {megabytes:.0f}"


def print_rows(names):
    for package in (teacher, teacher_problems):  # as an installation does
        compileall.compile_dir(package.__path__[0], quiet=1)
    print("| row | usual size | seconds | MB | seconds, ten times the size | MB |")
    print("|---|---" + "|---:" * 4 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        timed = partial(cells, scratch=scratch, prepared=set())
        for name in names:
            row = ROWS[name]
            size, usual = f"{row.size:,} {row.unit}" * bool(row.size), timed(row, row.size)
            large = timed(row, 10 * row.size) if row.size else "|"
            print(f"| `{name}` | {size} | {usual} | {large} |", flush=True)


# A formula's call is too short for a process of its own. It is timed beside the same one by hand.

FORMULAS = [
    "w / t",
    "w / t - s",
    "w * t - s / (w + t) + 3 * s",
    "w / t * exp(-max(s, 0) / (2 * t)) + 0.1 * w",
]
FLOATS, KEYWORDS = [1.5, 2.5, 3.5], "w=a, t=b, s=c"
CALL_ROWS = {
    "`.function`, floats": ("formula.function", "a, b, c", FLOATS),
    "`.function`, floats by keyword": ("formula.function", KEYWORDS, FLOATS),
    "the call, floats": ("formula", KEYWORDS, FLOATS),
    "the call, arrays of 10": ("formula", KEYWORDS, np.ones((3, 10))),
    "the call, 10 whole numbers": ("formula", KEYWORDS, np.ones((3, 10), int)),
    "the call, arrays of 10 and a float `w`": ("formula", KEYWORDS, [1.5, *np.ones((2, 10))]),
    "the call, arrays of 1,000": ("formula", KEYWORDS, np.ones((3, 1000))),
}
CALLS, REPEATS = 1000, 15


def microseconds(functions, arguments, inputs):
    """The least time of each. They take turns, so that a busy machine slows them alike."""
    scope = dict(zip("abc", inputs, strict=True))
    timers = [
        timeit.Timer(f"f({arguments})", timer=time.process_time, globals=scope | {"f": function})
        for function in functions
    ]
    seconds = [[timer.timeit(CALLS) for timer in timers] for _ in range(REPEATS)]
    return np.min(seconds, axis=0) / CALLS * 1e6


def call_cell(text, form, arguments, inputs):
    formula = Formula(["w", "t", "s"], default=text).default
    is_array = isinstance(inputs[-1], np.ndarray)
    functions = {"exp": np.exp, "max": np.maximum} if is_array else {"exp": math.exp}
    by_hand = eval(f"lambda w, t, s: {text}", functions)
    ours = formula if form == "formula" else formula.function
    own, theirs = microseconds((ours, by_hand), arguments, inputs)
    return f"{own:.2f} ({own / theirs:.1f}x)"


def print_formula_calls():
    print("| Microseconds |", " | ".join(f"`{text}`" for text in FORMULAS), "|")
    print("|---" * (len(FORMULAS) + 1) + "|")
    for label, row in CALL_ROWS.items():
        print(f"| {label} |", " | ".join(call_cell(text, *row) for text in FORMULAS), "|")


if __name__ == "__main__":
    patterns, known = sys.argv[1:] or ["*"], [*ROWS, "formula-calls"]
    chosen = [name for name in known if any(fnmatch(name, pattern) for pattern in patterns)]
    if not chosen:
        sys.exit(f"No row matches. The rows are: {', '.join(known)}")
    if rows := [name for name in chosen if name in ROWS]:
        print_rows(rows)
    if "formula-calls" in chosen:
        print()
        print_formula_calls()
