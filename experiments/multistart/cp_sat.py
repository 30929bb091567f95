"""RCPSP/max: a multistart beside OR-Tools CP-SAT, each with 2 s and one core.

The two take turns on each instance, so they meet the same load. Both stop at a listed optimum,
which neither sees. Reading, start-up and building CP-SAT's model are not timed.
"""

import re
from collections import Counter

import numpy as np
from common import listed_values, parser, show
from ortools.sat.python import cp_model

from teacher import multistart_each
from teacher_problems.rcpsp_max import RcpspMax
from teacher_problems.rcpsp_max.instances import horizon

PROBLEM, SECONDS = RcpspMax().for_solving(), 2


def as_written(path):
    """Durations, demands, capacities and arcs, read without the project's own reader."""
    lines = filter(str.strip, path.read_text().splitlines())
    header, *rows, capacity = ([int(x) for x in re.findall(r"-?\d+", line)] for line in lines)
    size = header[0] + 2
    arcs = [(i, rest[k], rest[n + k]) for i, _, n, *rest in rows[:size] for k in range(n)]
    needs = np.array(rows[size:])
    return needs[:, 2], needs[:, 3:], capacity, arcs


def checked_makespan(starts, duration, demand, capacity, arcs):
    if starts is None:
        return np.inf
    start = np.array(starts)
    is_running = (start <= start[:, None]) & (start[:, None] < start + duration)
    assert start.min() == start[0] == 0 and (start + duration).max() == start[-1]
    assert all(start[j] - start[i] >= lag for i, j, lag in arcs)
    assert (is_running @ demand <= capacity).all()
    return start[-1]


class StopAt(cp_model.CpSolverSolutionCallback):
    def __init__(self, optimum):
        super().__init__()
        self.optimum = optimum

    def on_solution_callback(self):
        if self.objective_value == self.optimum:
            self.stop_search()


def cp_sat(duration, demand, capacity, arcs, optimum, seed):
    """The start times or None, whether there is proved to be none, and the seconds."""
    model, end = cp_model.CpModel(), horizon(duration, arcs)
    start = [model.new_int_var(0, end if i else 0, "") for i in range(len(duration))]
    spans = []
    for begin, time in zip(start, duration.tolist(), strict=True):
        spans.append(model.new_fixed_size_interval_var(begin, time, ""))
        model.add(begin + time <= start[-1])
    for i, j, lag in arcs:
        model.add(start[j] >= start[i] + lag)
    for demands, limit in zip(demand.T.tolist(), capacity, strict=True):
        model.add_cumulative(spans, demands, limit)
    model.minimize(start[-1])
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = SECONDS
    solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
    status = solver.solve(model, StopAt(optimum))
    has_schedule = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    starts = list(map(solver.value, start)) if has_schedule else None
    return starts, status == cp_model.INFEASIBLE, solver.wall_time


def compare(folder, arms, seed):
    listed = listed_values(folder)
    projects = [PROBLEM.read(folder / name)[0] for name in listed]
    optima = [kinds.get("optimal") for kinds in listed.values()]
    settings = {"arms": arms, "seconds": SECONDS, "seed": seed, "n_jobs": 1}
    each = multistart_each(PROBLEM, projects, target=optima, **settings)
    counts = {"multistart": Counter(), "CP-SAT": Counter()}
    for (name, kinds), optimum, found in zip(listed.items(), optima, each, strict=True):
        written = as_written(folder / name)
        ours = found.solution, found.stopped == "infeasible", found.seconds
        answers = ours, cp_sat(*written, optimum, seed)
        makespans = [checked_makespan(starts, *written) for starts, _, _ in answers]
        for count, makespan, (_, is_refuted, seconds) in zip(
            counts.values(), makespans, answers, strict=True
        ):
            assert not is_refuted or "infeasible" in kinds, name
            count["schedules"] += makespan < np.inf
            count["optima"] += makespan == optimum
            count["proved infeasible"] += is_refuted
            count["open: best known or better"] += makespan <= kinds.get("best-known", -1)
            count["shorter than the other"] += makespan < max(makespans)
            count["seconds"] += seconds
    return counts


if __name__ == "__main__":
    options = parser(__doc__, seeds=3)
    options.add_argument("--using", nargs="+", help="named heuristics; by default all")
    arguments = options.parse_args()
    trials = [compare(arguments.data, arguments.using, seed) for seed in range(arguments.seeds)]
    show(
        ["by seed", *trials[0]],
        *(
            [figure, *([round(float(t[solver][figure])) for t in trials] for solver in trials[0])]
            for figure in trials[0]["multistart"]
        ),
    )
