"""Fronts against Optuna's samplers and SMAC's ParEGO, by hypervolume on fresh cases.

python experiments/fronts.py SCENARIO --budget 200 --seeds 5 [--tuners teacher tpe ...]

The peers get twice the budget, with a new case for each trial. Every tuner's front is then run on
the same fresh cases. Results add up in SCENARIO.jsonl, and all that are there are compared. Needs
optuna, and torch, smac and pyvrp for what uses them.
"""

import argparse
import json
import math
import random
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import moocore
import numpy as np

import teacher
from teacher import Integer, Real, Space, Subdomain


class Known(teacher.Problem):
    """ZDT1's front in six variables, with its optimum inside the box and 3% noise."""

    space = Space({f"x{n}": Real(0, 1, default=0.5) for n in range(6)})
    objective, fresh = ("first", "second"), 1
    best = np.array([0.2, 0.7, 0.35, 0.85, 0.6])

    def subdomains(self):
        return [Subdomain("all", int)]

    def solve(self, heuristic, instance, seed):
        x, *rest = heuristic.values()
        g = 1 + 3 * ((rest - self.best) ** 2).sum()
        luck = random.Random(f"{seed} {heuristic.json()}")
        noise = [luck.lognormvariate(0, 0.03 * (seed >= 0)) for _ in range(2)]
        return {"first": (1 + x) * noise[0], "second": (1 + g - math.sqrt(x * g)) * noise[1]}


def placement():
    from teacher_problems.placement import Placement
    from teacher_problems.placement.netlists import random_circuit

    class Small(Placement):
        """With TimberWolf's fast-n as a gene: its 13-fold range of moves is worth 19% in area."""

        space = Space({**Placement.space, "fast": Real(5, 100, default=20, log=True)})
        heuristics, fresh = {}, 20

        def subdomains(self):
            return [Subdomain("all", [random_circuit(400, seed=400)])]

        def solve(self, heuristic, instance, seed):
            return super().solve(heuristic, instance._replace(fast=heuristic["fast"]), seed)

    return Small(objective=("area", "moves"))


class Routing(teacher.Problem):
    """PyVRP's iterated local search on 50 random clients."""

    space = Space(
        {
            "iterations": Integer(2, 150, default=20, log=True),
            "neighbours": Integer(3, 49, default=49, log=True),
            "history": Integer(1, 300, default=300, log=True),
            "least_perturbed": Integer(1, 10, default=1),
            "more_perturbed": Integer(0, 30, default=24),
        }
    )
    objective, fresh = ("cost", "cpu_time"), 10

    def subdomains(self):
        return [Subdomain("all", lambda seed: seed % 2**31)]

    def solve(self, heuristic, instance, seed):
        import pyvrp
        from pyvrp.search import NeighbourhoodParams, PerturbationParams
        from pyvrp.stop import MaxIterations

        data, least = routing_data(instance), heuristic["least_perturbed"]
        settings = pyvrp.SolveParams(
            ils=pyvrp.IteratedLocalSearchParams(history_length=heuristic["history"]),
            neighbourhood=NeighbourhoodParams(num_neighbours=heuristic["neighbours"]),
            perturbation=PerturbationParams(least, least + heuristic["more_perturbed"]),
        )
        stop, began = MaxIterations(heuristic["iterations"]), time.process_time()
        result = pyvrp.solve(data, stop, seed % 2**31, collect_stats=False, params=settings)
        seconds = time.process_time() - began
        # Over a rough estimate, so that the instance is less noise to peers that do not pair runs.
        matrix = data.distance_matrix(0)
        usual = 2 * matrix[0, 1:] @ [c.delivery[0] for c in data.clients()] / CAPACITY + 4000
        cost = result.cost() if result.is_feasible() else 2 * matrix[0].sum()
        return {"cost": cost / usual, "cpu_time": seconds}


CAPACITY = 50


@cache
def routing_data(seed):
    import pyvrp

    rng, model = np.random.default_rng(seed), pyvrp.Model()
    places = [model.add_location(x, y) for x, y in [(500, 500), *rng.integers(1000, size=(50, 2))]]
    model.add_depot(places[0])
    model.add_vehicle_type(50, capacity=CAPACITY)
    for place in places[1:]:
        model.add_client(place, delivery=int(rng.integers(1, 10)))
    for one in places:
        for other in places:
            model.add_edge(one, other, round(math.hypot(one.x - other.x, one.y - other.y)))
    return model.data()


def measured(problem, values, case):
    instances = problem.subdomains()[0].instances
    instance = instances(case) if callable(instances) else instances[0]
    outcome = problem.solve(problem.space.heuristic(values), instance, case)
    measures = outcome.value if isinstance(outcome, teacher.Outcome) else outcome
    return [float(measures[name]) if measures else 1e12 for name in problem.objective]


def by_teacher(problem, budget, seed, validation=None):
    study = teacher.learn(problem, budget=budget, seed=seed, n_jobs=1, validation=validation)
    return [heuristic.plain() for heuristic in study.front]


def by_optuna(sampler):
    def tune(problem, budget, seed):
        import optuna

        def run(trial):
            values = {
                name: (trial.suggest_int if isinstance(g, Integer) else trial.suggest_float)(
                    name, g.low, g.high, log=g.log
                )
                for name, g in problem.space.items()
            }
            return measured(problem, values, seed * 10**5 + trial.number)

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(directions=["minimize"] * 2, sampler=sampler(optuna, seed))
        study.enqueue_trial(problem.space.default.plain())
        study.optimize(run, 2 * budget)
        return [trial.params for trial in study.best_trials]

    return tune


def by_smac(problem, budget, seed):
    """One run for each configuration, as with Optuna, which gives it the most of them."""
    import ConfigSpace
    import smac
    from smac.multi_objective.parego import ParEGO

    space, cases = ConfigSpace.ConfigurationSpace(), iter(range(seed * 10**5, 2**31))
    for name, gene in problem.space.items():
        kind = ConfigSpace.Integer if isinstance(gene, Integer) else ConfigSpace.Float
        space.add(kind(name, (gene.low, gene.high), default=gene.default, log=gene.log))
    with tempfile.TemporaryDirectory() as folder:
        scenario = smac.Scenario(
            space, output_directory=Path(folder), deterministic=True, seed=seed,
            objectives=list(problem.objective), n_trials=2 * budget, use_default_config=True,
        )  # fmt: skip
        facade = smac.HyperparameterOptimizationFacade
        incumbents = facade(
            scenario,
            lambda config, seed: measured(problem, dict(config), next(cases)),
            multi_objective_algorithm=ParEGO(scenario),
            intensifier=facade.get_intensifier(scenario, max_config_calls=1, max_incumbents=100),
            logging_level=40,
        ).optimize()
    return [problem.space.heuristic(dict(config)).plain() for config in incumbents]


SCENARIOS = {"known": Known, "placement": placement, "routing": Routing}
TUNERS = {
    "teacher": by_teacher,
    "teacher-unvalidated": partial(by_teacher, validation=0),
    "tpe": by_optuna(lambda o, seed: o.samplers.TPESampler(multivariate=True, seed=seed)),
    "nsga2": by_optuna(lambda o, seed: o.samplers.NSGAIISampler(population_size=20, seed=seed)),
    "gp": by_optuna(lambda o, seed: o.samplers.GPSampler(seed=seed)),
    "parego": by_smac,
}


def compare(rows):
    """Each objective runs from 0 to 1 over the best front of them all. The reference is at 1.1."""
    everything = moocore.filter_dominated(np.vstack([row["points"] for row in rows]))
    low, extent = everything.min(axis=0), np.ptp(everything, axis=0)

    def volume(points):
        return moocore.hypervolume((np.array(points) - low) / extent, ref=[1.1, 1.1])

    for tuner, budget in dict.fromkeys((row["tuner"], row["budget"]) for row in rows):
        own = [row for row in rows if (row["tuner"], row["budget"]) == (tuner, budget)]
        shares = np.array([volume(row["points"]) for row in own]) / volume(everything)
        print(
            f"{tuner:8} {budget * (1 + ('teacher' not in tuner)):5} runs: {shares.mean():.3f} ±",
            f"{shares.std(ddof=len(own) > 1) / len(own) ** 0.5:.3f} in {len(own)} seeds;",
            f"{np.mean([len(row['points']) for row in own]):.0f} members;",
            f"{np.mean([row['seconds'] for row in own]):.0f} CPU seconds",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=SCENARIOS)
    parser.add_argument("--tuners", nargs="*", choices=TUNERS, default=list(TUNERS))
    parser.add_argument("--budget", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--fresh", type=int, help="cases on which each member is measured")
    options = parser.parse_args()
    problem, file = SCENARIOS[options.scenario](), Path(f"{options.scenario}.jsonl")
    count = options.fresh or problem.fresh
    fresh = [-1] if isinstance(problem, Known) else range(2**30, 2**30 + count)
    for tuner in options.tuners:
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            began = time.process_time()
            front = TUNERS[tuner](problem, options.budget, seed)
            row = {"tuner": tuner, "budget": options.budget, "seconds": time.process_time() - began}
            means = (np.mean([measured(problem, h, c) for c in fresh], axis=0) for h in front)
            with file.open("a") as lines:
                print(json.dumps(row | {"points": [m.tolist() for m in means]}), file=lines)
    rows = list(map(json.loads, file.read_text().splitlines()))
    if isinstance(problem, Known):
        truth = [[1 + x, 2 - x**0.5] for x in np.linspace(0, 1, 1000)]
        rows.append({"tuner": "truth", "budget": 0, "seconds": 0, "points": truth})
    compare(rows)


if __name__ == "__main__":
    main()
