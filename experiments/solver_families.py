"""Instances for solvers.py. None of these families had a part in choosing a solver's space."""

import itertools
import math
import random

from generate import cnf

from teacher_problems.scip_branching.generators import independent_set


def program(objective, constraints, binaries):
    """In LP format. The objective and each constraint's left side are pairs of factor and name."""

    def text(terms):
        return " ".join(f"{factor:+g} {name}" for factor, name in terms)

    rows = (f"c{n}: {text(terms)} {rest}" for n, (terms, rest) in enumerate(constraints))
    return "\n".join(
        ["Minimize", text(objective), "Subject To", *rows, "Binary", *binaries, "End\n"]
    )


def lot_sizing(periods, seed, items=4):
    """Items with set-up costs share one machine's capacity in each period."""
    rng, objective, rows = random.Random(seed), [], []
    capacity = 100 * items
    for item in range(items):
        setup, holding = rng.randint(200, 600), rng.randint(1, 3)
        for t in range(periods):
            made, kept, is_set_up = (f"{name}{item}_{t}" for name in "xsy")
            objective += [(setup, is_set_up), (holding, kept)]
            before = [(1, f"s{item}_{t - 1}")] if t else []
            rows.append(([*before, (1, made), (-1, kept)], f"= {rng.randint(20, 100)}"))
            rows.append(([(1, made), (-capacity, is_set_up)], "<= 0"))
    rows += [([(1, f"x{i}_{t}") for i in range(items)], f"<= {capacity}") for t in range(periods)]
    return program(objective, rows, [name for _, name in objective if name[0] == "y"])


def assignment(jobs, seed, agents=5):
    """Generalized assignment, of Martello and Toth's type C."""
    rng = random.Random(seed)
    names = [[f"x{agent}_{job}" for job in range(jobs)] for agent in range(agents)]
    rows = [([(1, name) for name in column], "= 1") for column in zip(*names, strict=True)]
    for own in names:
        loads = [(rng.randint(5, 25), name) for name in own]
        rows.append((loads, f"<= {int(0.8 * sum(load for load, _ in loads) / agents)}"))
    flat = list(itertools.chain(*names))
    return program([(rng.randint(10, 50), name) for name in flat], rows, flat)


def transport(size, seed):
    """Between so many sources and as many sinks, with a fixed charge for each route in use."""
    rng, objective, rows = random.Random(seed), [], []
    demand = [rng.randint(10, 40) for _ in range(size)]
    supply = [amount + rng.randint(0, 10) for amount in rng.sample(demand, size)]
    for i, j in itertools.product(range(size), repeat=2):
        objective += [(rng.randint(3, 8), f"x{i}_{j}"), (rng.randint(50, 200), f"y{i}_{j}")]
        rows.append(([(1, f"x{i}_{j}"), (-min(supply[i], demand[j]), f"y{i}_{j}")], "<= 0"))
    for k in range(size):
        rows.append(([(1, f"x{k}_{j}") for j in range(size)], f"<= {supply[k]}"))
        rows.append(([(1, f"x{i}_{k}") for i in range(size)], f"= {demand[k]}"))
    return program(objective, rows, [name for _, name in objective if name[0] == "y"])


def project(size, seed, resources=3):
    """Tasks with precedences, on renewable resources, for the least makespan."""
    from ortools.sat.python import cp_model

    rng, model, tasks = random.Random(seed), cp_model.CpModel(), []
    makespan = model.new_int_var(0, 10 * size, "")
    for _ in range(size):
        start = model.new_int_var(0, 10 * size, "")
        for earlier in rng.sample(tasks, min(len(tasks), rng.randint(1, 2))):
            model.add(start >= earlier.end_expr())
        tasks.append(model.new_fixed_size_interval_var(start, rng.randint(1, 10), ""))
        model.add(makespan >= tasks[-1].end_expr())
    for _ in range(resources):
        model.add_cumulative(tasks, [rng.randint(0, 10) for _ in tasks], 15)
    model.minimize(makespan)
    return str(model.proto)


def tour(size, seed):
    """A travelling salesman's, through random points in a square."""
    from ortools.sat.python import cp_model

    rng, model = random.Random(seed), cp_model.CpModel()
    points = [(1000 * rng.random(), 1000 * rng.random()) for _ in range(size)]
    arcs = [(a, b, model.new_bool_var("")) for a, b in itertools.permutations(range(size), 2)]
    model.add_circuit(arcs)
    model.minimize(sum(round(math.dist(points[a], points[b])) * used for a, b, used in arcs))
    return str(model.proto)


def odd_count(variables):
    """The clauses which say that an odd number of these literals are true."""
    signs = itertools.product((1, -1), repeat=len(variables))
    even = (each for each in signs if not each.count(-1) % 2)
    return [[sign * v for sign, v in zip(each, variables, strict=True)] for each in even]


def factoring(bits, seed):
    """Whether a random odd number of so many bits has two factors of half as many."""
    rng, fresh, clauses, half = random.Random(seed), itertools.count(1), [], bits // 2 + 1
    left, right = ([next(fresh) for _ in range(n)] for n in (half, bits + 2 - half))
    columns = [[] for _ in range(2 * bits)]
    for (i, a), (j, b) in itertools.product(enumerate(left), enumerate(right)):
        columns[i + j].append(both := next(fresh))
        clauses += [[-both, a], [-both, b], [both, -a, -b]]
    number = rng.getrandbits(bits) | 1 << (bits - 1) | 1
    clauses.append([-(zero := next(fresh))])
    for place, column in enumerate(columns):
        while len(column) > 1:
            added, total, carry = [*column[:3], zero][:3], next(fresh), next(fresh)
            clauses += odd_count([*added, -total])
            for a, b in itertools.combinations(added, 2):
                clauses += [[carry, -a, -b], [-carry, a, b]]
            column[:] = [*column[3:], total]
            columns[place + 1].append(carry)
        clauses += [[bit if number >> place & 1 else -bit] for bit in column]
    return cnf(clauses)


def parity(size, seed):
    """As many random equations modulo 2 as variables, with three in each."""
    rng = random.Random(seed)
    triples = (rng.sample(range(1, size + 1), 3) for _ in range(size))
    return cnf([c for a, *rest in triples for c in odd_count([rng.choice([a, -a]), *rest])])


FAMILIES = {  # as in examples/generate.py
    "lot-sizing": ("lp", 10, lot_sizing),
    "independent-set": ("lp", 240, lambda size, seed: independent_set(size, 4, seed)),
    "assignment": ("lp", 22, assignment),
    "transport": ("lp", 6, transport),
    "project": ("pbtxt", 22, project),
    "tour": ("pbtxt", 18, tour),
    "factoring": ("cnf", 24, factoring),
    "parity": ("cnf", 275, parity),
}
