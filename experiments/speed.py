"""Runs per second of `learn` against the textbook set-up, on the same cores and subdomains.

Two searches try different formulas, and a bad formula makes a long run. So the solvers are also
timed alone on the same runs: a sample of the formulas that `learn` tried and that the textbook's
operators can express. With `--jobs 1`, every time is CPU time, which suits a busy machine.
"""

import argparse
import operator
import random
import time
from contextlib import nullcontext
from functools import cache, partial
from multiprocessing import get_context

from deap import algorithms, base, creator, gp, tools
from joblib import cpu_count

import textbook
from teacher import learn
from teacher_problems.tsp import TravellingSalesman
from teacher_problems.vertex_cover import VertexCover

PROBLEMS = {
    "vertex-cover": (VertexCover, textbook.vertex_cover),
    "tsp": (TravellingSalesman, textbook.tsp),
}
REPEATS = 3  # the solvers take turns, and the least time of each counts

creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("Individual", gp.PrimitiveTree, fitness=creator.Cost)


def constant():
    return random.uniform(-10, 10)


@cache
def set_up(name):
    """The problem, its twin, DEAP's primitives, and an instance of each learning subdomain."""
    kind, twin = PROBLEMS[name]
    problem = kind(objective="nodes")
    [formula] = problem.space.values()
    primitives = textbook.primitive_set(formula.variables)
    primitives.addEphemeralConstant("constant", constant)
    instances = [each.instances(0) for each in problem.subdomains() if each.role == "learn"]
    return problem, twin, primitives, instances


def textbook_nodes(name, individual):
    _, twin, primitives, instances = set_up(name)
    score, used = textbook.compiled(individual, primitives)
    return (sum(twin(score, used, instance, 0)[0] for instance in instances),)


def textbook_toolbox(primitives):
    """DEAP's usual operators, and its maker of random trees."""
    grow = partial(gp.genHalfAndHalf, pset=primitives, min_=1, max_=3)
    limited = gp.staticLimit(operator.attrgetter("height"), 6)
    toolbox = base.Toolbox()
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", limited(gp.cxOnePoint))
    toolbox.register("mutate", limited(partial(gp.mutUniform, expr=grow, pset=primitives)))
    return toolbox, grow


def clock(options):
    return time.process_time() if options.jobs == 1 else time.perf_counter()


def time_textbook(name, options):
    """The runs, nodes and seconds of DEAP's own loop with its usual operators."""
    _, _, primitives, instances = set_up(name)
    random.seed(0)
    toolbox, grow = textbook_toolbox(primitives)
    toolbox.register("evaluate", textbook_nodes, name)
    population = [creator.Individual(grow()) for _ in range(options.population)]
    costs = []
    spawn = get_context("spawn")
    with spawn.Pool(options.jobs, set_up, [name]) if options.jobs > 1 else nullcontext() as pool:
        mapper = partial(pool.map, chunksize=1) if pool else map

        def recording_map(function, individuals):
            found = list(mapper(function, individuals))
            costs.extend(nodes for (nodes,) in found)
            return found

        toolbox.register("map", recording_map)
        start = clock(options)
        algorithms.eaSimple(population, toolbox, 0.8, 0.2, options.generations, verbose=False)
        return len(costs) * len(instances), sum(costs), clock(options) - start


def time_learn(name, options):
    """The same for `learn`, the start of its workers included, and then the study."""
    start = clock(options)
    study = learn(set_up(name)[0], budget=options.budget, validation=0, n_jobs=options.jobs)
    seconds = clock(options) - start
    return (len(study.runs), sum(run.value for run in study.runs), seconds), study


def is_textbook(tree):
    if not isinstance(tree, tuple):
        return True
    return tree[0] in (*textbook.FUNCTIONS, "neg") and all(map(is_textbook, tree[1:]))


def time_solvers(name, heuristics):
    """The same in CPU time for each solver alone, which must agree on the nodes."""
    problem, twin, primitives, instances = set_up(name)
    trees = {h: textbook.as_deap_tree(*h.values(), primitives) for h in heuristics}

    def with_kernel(heuristic, instance):
        return problem.solve(heuristic, instance, 0).value["nodes"]

    def with_twin(heuristic, instance, skips=True):
        score, used = textbook.compiled(trees[heuristic], primitives)
        return twin(score, used if skips else set(primitives.arguments), instance, 0)[0]

    solvers = {
        "kernel": with_kernel,
        "twin": with_twin,
        "twin, computing every variable": partial(with_twin, skips=False),
    }
    timings = {}
    for label, solver in [*solvers.items()] * REPEATS:
        field = [problem.space.heuristic(h.plain()) for h in heuristics]  # to be encoded anew
        start = time.process_time()
        nodes = [solver(h, instances[i % len(instances)]) for i, h in enumerate(field)]
        timing = len(nodes), sum(nodes), time.process_time() - start
        timings[label] = min(timing, timings.get(label, timing))
    assert len({nodes for _, nodes, _ in timings.values()}) == 1, timings
    return timings


def print_table(title, timings):
    """The first row is ours, and the last two columns say how many times as fast it is."""
    print(f"\n| {title} | runs | nodes a run | runs/s | ratio of runs/s | ratio of nodes/s |")
    print("|---" * 6 + "|")
    our_runs, our_nodes, our_seconds = next(iter(timings.values()))
    for label, (runs, nodes, seconds) in timings.items():
        slower = seconds / our_seconds
        print(
            f"| {label} | {runs:,} | {nodes / runs:,.0f} | {runs / seconds:,.1f} "
            f"| {slower * our_runs / runs:.0f} | {slower * our_nodes / nodes:.0f} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--budget", type=int, default=30_000, help="runs for learn")
    parser.add_argument("--population", type=int, default=30, help="for the textbook loop")
    parser.add_argument("--generations", type=int, default=10)
    parser.add_argument("--sample", type=int, default=180, help="runs for the solvers alone")
    parser.add_argument("--jobs", type=int, default=cpu_count())
    options = parser.parse_args()
    for name in options.problems:
        problem, _, _, instances = set_up(name)
        problem.solve(problem.space.heuristic(), instances[0], 0)  # compile before any clock starts
        ours, study = time_learn(name, options)
        loops = {"learn": ours, "textbook": time_textbook(name, options)}
        print_table(f"{name}, end to end on {options.jobs} core(s)", loops)
        [gene] = problem.space
        tried = [run.heuristic for run in study.runs if is_textbook(run.heuristic[gene].tree)]
        sample = random.Random(0).sample(tried, min(options.sample, len(tried)))
        print_table(f"{name}, the same runs on one core", time_solvers(name, sample))


if __name__ == "__main__":
    main()
