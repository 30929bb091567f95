"""Five real solvers whose runs take a fraction of a millisecond, for comparing tuners.

Their responses have what made-up landscapes lack: ridges, cliffs, plateaus and heavy tails. Each
has conditional and categorical parameters, and subdomains that a tuner never sees.
"""

import math
from functools import cache

import numpy as np
from numba import njit

from teacher import Categorical, Integer, Problem, Real, Space, Subdomain


class SmallSolver(Problem):
    """An instance is (family, size, number), and the cost is a logarithm."""

    seen: list[tuple[int, int]]
    unseen: list[tuple[int, int]]

    def subdomains(self):
        return [Subdomain(str(kind), [(*kind, i) for i in range(50)]) for kind in self.seen]

    def solve(self, heuristic, instance, seed):
        return math.log(self.search(*self.generate(*instance), seed, *self.numbers(heuristic)))

    def numbers(self, heuristic):
        values = ((gene, heuristic.get(name, gene.default)) for name, gene in self.space.items())
        return [g.choices.index(v) if isinstance(g, Categorical) else v for g, v in values]

    @cache  # noqa: B019 - the solvers live as long as the program
    def test_cost(self, heuristic, cases=100):
        """The mean on new instances of all subdomains."""
        numbers = self.numbers(heuristic)
        fresh = [(*kind, 1000 + i) for kind in self.seen + self.unseen for i in range(cases)]
        return np.mean([math.log(self.search(*self.generate(*i), i[2], *numbers)) for i in fresh])


@njit(cache=True)
def _height(family, x, centre):
    total = 0.0
    for i in range(len(x)):
        z, before = x[i] - centre[i], x[i - 1] - centre[i - 1]
        if family == 0:
            total += 3.0**i * z * z
        elif family == 1:
            total += 30 * (z - before * before) ** 2 + abs(before)
        else:
            total += z * z / 4 + 3 * abs(z - round(z))
    return total


@njit(cache=True)
def _fly(family, centre, seed, ring, wall, size, inertia, fade, own, social, limit, reach):
    np.random.seed(seed)
    at = np.random.uniform(-5, 5, (size, len(centre)))
    speed, best, heights = np.zeros_like(at), at.copy(), np.full(size, np.inf)
    leader = 0
    for step in range(900):
        bird = step % size
        if step >= size:
            guide = bird if ring else leader
            for offset in range(-reach * ring, reach * ring + 1):
                if heights[(bird + offset) % size] < heights[guide]:
                    guide = (bird + offset) % size
            for k in range(len(centre)):
                v = inertia * (1 - fade * step / 900) * speed[bird, k]
                v += own * np.random.random() * (best[bird, k] - at[bird, k])
                v += social * np.random.random() * (best[guide, k] - at[bird, k])
                speed[bird, k] = min(limit, max(-limit, v))
                at[bird, k] += speed[bird, k]
                if wall and abs(at[bird, k]) > 5:
                    at[bird, k] = math.copysign(5, at[bird, k])
                    speed[bird, k] *= 1 - wall
        height = _height(family, at[bird], centre)
        if height < heights[bird]:
            heights[bird], best[bird] = height, at[bird]
            leader = bird if height < heights[leader] else leader
    return heights[leader] + 1e-6


class Swarm(SmallSolver):
    """Particle swarm optimisation of shifted test functions."""

    space = Space(
        {
            "topology": Categorical(["star", "ring"], default="star"),
            "wall": Categorical(["none", "stop", "bounce"], default="none"),
            "size": Integer(4, 100, log=True, default=30),
            "inertia": Real(0, 1.2, default=0.73),
            "fade": Real(0, 1, default=0),
            "own": Real(0, 4, default=1.5),
            "social": Real(0, 4, default=1.5),
            "limit": Real(0.05, 10, log=True, default=10),
            "reach": Integer(1, 5, default=1),
        },
        conditions={"reach": "topology == 'ring'"},
    )
    seen, unseen = [(0, 6), (1, 4), (2, 5)], [(0, 8), (2, 7)]
    search = staticmethod(_fly)

    @staticmethod
    @cache
    def generate(family, size, number):
        return family, np.random.default_rng(number).uniform(-4, 4, size)


@njit(cache=True)
def _flip(clauses, uses, seed, rule, freebie, noise, base, power, offset, tabu, restart):
    np.random.seed(seed)
    size, width = len(uses) // 2, clauses.shape[1]
    true, flipped = np.zeros(2 * size, np.bool_), np.full(size, -100)
    support, odds, broken = np.zeros(len(clauses) + 1, np.int64), np.empty(width), 0
    for step in range(1500):
        if step % restart == 0:
            true[::2] = np.random.random(size) < 0.5
            true[1::2] = ~true[::2]
            support[:-1], support[-1] = 0, 10**6  # the last one pads `uses`
            for clause in range(len(clauses)):
                for literal in clauses[clause]:
                    support[clause] += true[literal]
        for _ in range(len(clauses)):
            broken = (broken + 1) % len(clauses)
            if not support[broken]:
                break
        else:
            return step + 1.0
        for k, literal in enumerate(clauses[broken]):
            breaks = 0
            for clause in uses[literal ^ 1]:
                breaks += support[clause] == 1
            odds[k] = (offset + breaks) ** -power if rule == 2 else base**-breaks
            odds[k] *= 1e6 if freebie and not breaks else 1
            odds[k] *= 1e-12 if step - flipped[literal >> 1] <= tabu else 1
            odds[k] /= 1 + 1e-3 * np.random.random() if rule == 0 else np.random.exponential(1)
        is_walk = rule == 0 and np.random.random() < noise
        literal = clauses[broken, np.random.randint(width) if is_walk else odds.argmax()]
        true[literal], true[literal ^ 1], flipped[literal >> 1] = True, False, step
        for k in range(uses.shape[1]):
            support[uses[literal, k]] += 1
            support[uses[literal ^ 1, k]] -= 1
    return 3000.0


class Walk(SmallSolver):
    """Local search for planted k-SAT; the cost is flips."""

    space = Space(
        {
            "rule": Categorical(["greedy", "exponential", "polynomial"], default="greedy"),
            "freebie": Categorical(["off", "on"], default="off"),
            "noise": Real(0, 1, default=0.5),
            "base": Real(1.05, 20, log=True, default=2.5),
            "power": Real(0.2, 8, default=2),
            "offset": Real(0.01, 10, log=True, default=1),
            "tabu": Integer(0, 10, default=0),
            "restart": Integer(20, 1500, log=True, default=300),
        },
        conditions={
            "noise": "rule == 'greedy'",
            "base": "rule == 'exponential'",
            "power": "rule == 'polynomial'",
            "offset": "rule == 'polynomial'",
        },
    )
    seen, unseen = [(3, 40), (3, 70), (4, 25)], [(3, 90), (4, 30)]
    search = staticmethod(_flip)

    @staticmethod
    @cache
    def generate(width, size, number):
        rng = np.random.default_rng([number, size])
        count = size * {3: 4, 4: 8}[width]
        variables = rng.random((2 * count, size)).argsort()[:, :width]
        negated = rng.random(variables.shape) < 0.5
        clauses = (2 * variables + negated)[negated.any(axis=1) & ~negated.all(axis=1)][:count]
        uses = np.full((2 * size, np.bincount(clauses.ravel()).max()), count)
        for literal, row in enumerate(uses):
            where = np.flatnonzero((clauses == literal).any(axis=1))
            row[: len(where)] = where
        return clauses, uses


@njit(cache=True)
def _descend(x, y, seed, adaptive, schedule, rate, momentum, memory, decay, batch, ridge, clip):
    np.random.seed(seed)
    half, size = len(x) // 2, x.shape[1]
    weights, velocity, power, slope = np.zeros((4, size))
    for step in range(1200 // batch):
        slope[:] = ridge * weights
        for _ in range(batch):
            row, margin = np.random.randint(half), 0.0
            for k in range(size):
                margin += x[row, k] * weights[k] * y[row]
            error = y[row] / (1 + math.exp(min(margin, 50))) / batch
            for k in range(size):
                slope[k] -= error * x[row, k]
        spent = step * batch / 1200
        pace = rate * (1.0, 1 - spent, 1 / (1 + decay * spent))[schedule]
        for k in range(size):
            push = min(clip, max(-clip, slope[k]))
            power[k] += memory * (push * push - power[k])
            velocity[k] = momentum * velocity[k] + push
            weights[k] -= pace * velocity[k] / (math.sqrt(power[k]) + 1e-3 if adaptive else 1)
    margins = (x[half:] * weights).sum(axis=1) * y[half:]
    loss = np.logaddexp(0, -margins).mean()
    return loss if loss < 5 else 5.0


class Descent(SmallSolver):
    """Stochastic gradient descent for logistic regression; the cost is the held-out loss."""

    space = Space(
        {
            "scaling": Categorical(["plain", "adaptive"], default="plain"),
            "schedule": Categorical(["flat", "linear", "inverse"], default="flat"),
            "rate": Real(1e-4, 3, log=True, default=0.01),
            "momentum": Real(0, 0.99, default=0),
            "memory": Real(1e-3, 0.9, log=True, default=0.01),
            "decay": Real(0.3, 300, log=True, default=10),
            "batch": Integer(1, 128, log=True, default=16),
            "ridge": Real(1e-5, 1, log=True, default=1e-4),
            "clip": Real(0.01, 100, log=True, default=100),
        },
        conditions={"memory": "scaling == 'adaptive'", "decay": "schedule == 'inverse'"},
    )
    seen, unseen = [(0, 10), (1, 20), (2, 12), (0, 30)], [(1, 30), (2, 20)]
    search = staticmethod(_descend)

    @staticmethod
    @cache
    def generate(skew, size, number):
        rng = np.random.default_rng([number, size])
        x = rng.normal(size=(400, size))
        y = np.sign(x @ rng.normal(0, 4 / size**0.5, size) + rng.logistic(size=400))
        return x * rng.lognormal(0, 0.7 * skew, size), y


@njit(cache=True)
def _breed(tables, seed, crossover, victim, size, rivals, mating, bias, flips, cooling):
    np.random.seed(seed)
    length, span = len(tables), int(np.log2(tables.shape[1]))
    genomes, costs, everything = np.zeros(size, np.int64), np.full(size, np.inf), 2**length - 1
    lowest, parents = np.inf, np.zeros(2, np.int64)
    for step in range(700):
        for side in range(2):
            parents[side] = np.random.randint(size)
            for _ in range(rivals - 1):
                rival = np.random.randint(size)
                parents[side] = rival if costs[rival] < costs[parents[side]] else parents[side]
        child, mask = genomes[parents[0]], np.random.randint(everything)
        if step < size:
            child = mask
        elif np.random.random() < mating:
            if crossover:
                mask = 2 ** np.random.randint(length) - 1
                mask ^= 2 ** np.random.randint(length) - 1 if crossover == 2 else 0
            elif np.random.random() < bias:
                mask &= np.random.randint(everything)
            child ^= (child ^ genomes[parents[1]]) & mask
        for _ in range(np.random.poisson(flips * (1 - cooling * step / 700))):
            child ^= 1 << np.random.randint(length)
        cost = 0.0
        for i in range(length):
            cost += tables[i, (child >> i | child << (length - i)) & (2**span - 1)]
        slot = (step % size, costs.argmax(), parents[0])[victim * (step >= size)]
        if not victim or cost <= costs[slot]:
            genomes[slot], costs[slot], lowest = child, cost, min(lowest, cost)
    return lowest


class Genetic(SmallSolver):
    """A steady-state genetic algorithm on NK landscapes."""

    space = Space(
        {
            "crossover": Categorical(["uniform", "one point", "two points"], default="one point"),
            "victim": Categorical(["oldest", "worst", "mother"], default="oldest"),
            "size": Integer(2, 150, log=True, default=50),
            "rivals": Integer(1, 8, default=2),
            "mating": Real(0, 1, default=0.7),
            "bias": Real(0, 1, default=0),
            "flips": Real(0.05, 8, log=True, default=1),
            "cooling": Real(0, 1, default=0),
        },
        conditions={"bias": "crossover == 'uniform'"},
    )
    seen, unseen = [(2, 50), (4, 30), (6, 40)], [(3, 56), (5, 50)]
    search = staticmethod(_breed)

    @staticmethod
    @cache
    def generate(span, length, number):
        return (np.random.default_rng([number, span]).random((length, 2**span)),)


@njit(cache=True)
def _cut(links, seed, accept, kick, tenure, spread, depth, strength, growth, slack):
    np.random.seed(seed)
    size = len(links)
    side, free_at = np.ones(size), np.zeros(size)
    field, value, best, idle = links.sum(axis=1), 0.0, 0.0, 0
    home, home_field, home_value, peak, kicks, misses = side.copy(), field.copy(), 0.0, 0.0, 0, 0
    for step in range(500):
        if idle > depth:
            if accept == 0 or peak > home_value - slack * best * (accept == 2):
                home[:], home_field[:], home_value = side, field, value
            misses = 0 if peak >= best else misses + 1
            side[:], field[:], value = home, home_field, home_value
            idle, peak, kicks = 0, -np.inf, int(size * min(0.5, strength * (1 + growth * misses)))
        chosen, most = np.random.randint(size), -np.inf
        if kicks and kick:
            chosen = free_at.argmin()
        for v in range(0 if kicks else size):
            gain = side[v] * field[v]
            if gain > most and (free_at[v] <= step or value + gain > best + 1e-9):
                chosen, most = v, gain
        value += side[chosen] * field[chosen]
        side[chosen] *= -1
        for v in range(size):
            field[v] += 2 * side[chosen] * links[chosen, v]
        free_at[chosen] = step + 1 + tenure * (1 + spread * np.random.random())
        idle = 0 if kicks or value > peak + 1e-9 else idle + 1
        peak, best, kicks = (
            value if kicks else max(peak, value),
            max(best, value),
            max(0, kicks - 1),
        )
    return 1 / best


class Tabu(SmallSolver):
    """Iterated tabu search for weighted max-cut."""

    space = Space(
        {
            "accept": Categorical(["always", "better", "near"], default="always"),
            "kick": Categorical(["random", "oldest"], default="random"),
            "tenure": Integer(1, 60, log=True, default=3),
            "spread": Real(0, 4, default=0),
            "depth": Integer(1, 300, log=True, default=20),
            "strength": Real(0.01, 0.5, log=True, default=0.3),
            "growth": Real(0, 2, default=0),
            "slack": Real(0.001, 0.3, log=True, default=0.02),
        },
        conditions={"slack": "accept == 'near'"},
    )
    seen, unseen = [(3, 120), (40, 80), (8, 150)], [(3, 180), (20, 160)]
    search = staticmethod(_cut)

    @staticmethod
    @cache
    def generate(degree, size, number):
        rng = np.random.default_rng([number, size])
        links = np.triu(
            rng.normal(size=(size, size)) * (rng.random((size, size)) < degree / size), 1
        )
        return (links + links.T,)


SOLVERS = [Swarm(), Walk(), Descent(), Genetic(), Tabu()]
