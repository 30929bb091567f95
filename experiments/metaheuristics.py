"""Textbook metaheuristics for weighted tardiness. Each improves on a start, an array of jobs."""

import numpy as np

from teacher import kernel
from teacher_problems.choosing import below
from teacher_problems.tardiness.dynasearch import lay_out
from teacher_problems.tardiness.timeline import COST_BEFORE, least_swap_change, put, swap_change

CROSSOVERS = ("order", "cycle", "uniform")
ORDER, CYCLE, UNIFORM = range(3)
POPULATION = 30
REACH = 25  # the farthest that a random swap moves a job


@kernel
def cost_of(jobs, order):
    now = cost = 0
    for job in order:
        now += jobs.time[job]
        cost += jobs.weight[job] * max(0, now - jobs.due[job])
    return cost


@kernel
def random_places(size):
    one = below(size)
    other = (one + 1 + below(REACH)) % size
    return min(one, other), max(one, other)


@kernel
def swap(order, places):
    first, last = places
    order[first], order[last] = order[last], order[first]


@kernel(_nrt=False, forceinline=True)
def change_below(line, first, last, to_beat):
    """The change in cost if it is below `to_beat`, and otherwise a number that is not."""
    least = least_swap_change(line, first, last)
    return least if least >= to_beat else swap_change(line, first, last)


@kernel
def genetic(jobs, start, crossover, mutation, children):
    """Steady state: a child of two tournament winners replaces the worst, unless it is a twin."""
    population, costs = np.empty((POPULATION, len(start)), np.int64), np.empty(POPULATION, np.int64)
    for member in range(POPULATION):
        population[member] = start
        for _ in range(member):
            swap(population[member], random_places(len(start)))
        costs[member] = cost_of(jobs, population[member])
    for _ in range(children):
        child = cross(population[tournament(costs)], population[tournament(costs)], crossover)
        if np.random.random() < mutation:
            swap(child, random_places(len(start)))
        cost, worst = cost_of(jobs, child), costs.argmax()
        if cost < costs[worst] and cost not in costs:
            population[worst], costs[worst] = child, cost
    return costs.min(), population[costs.argmin()]


@kernel
def tournament(costs):
    one, other = below(len(costs)), below(len(costs))
    return one if costs[one] < costs[other] else other


@kernel
def cross(mother, father, crossover):
    """Some of the mother's jobs keep their places; the rest come in the father's order.

    Those kept are a stretch (order crossover, without wrapping round), a cycle of the two orders,
    or each job with even chances (uniform order-based crossover).
    """
    size = len(mother)
    is_kept = np.zeros(size, np.bool_)  # by job
    if crossover == ORDER:
        one, other = below(size), below(size)
        for job in mother[min(one, other) : max(one, other) + 1]:
            is_kept[job] = True
    elif crossover == CYCLE:
        opposite = np.empty(size, np.int64)
        for place in range(size):
            opposite[mother[place]] = father[place]
        job = below(size)
        while not is_kept[job]:
            is_kept[job], job = True, opposite[job]
    else:
        coins = 0
        for job in range(size):
            coins = coins >> 1 if job % 32 else below(2**32)  # one draw is many tosses
            is_kept[job] = coins & 1
    child, source = mother.copy(), 0
    for place in range(size):
        if not is_kept[mother[place]]:
            while is_kept[father[source]]:
                source += 1
            child[place] = father[source]
            source += 1
    return child


@kernel
def annealing(jobs, start, heat, steps):
    """Random swaps. The temperature falls a hundredfold from `heat` times a job's weighted time."""
    order, line = start.copy(), lay_out(jobs, start)
    best_cost, best = line[COST_BEFORE, -1], start.copy()
    temperature, cooling = heat * (jobs.time * jobs.weight).mean(), 0.01 ** (1 / steps)
    for _ in range(steps):
        first, last = random_places(len(order))
        temperature *= cooling
        allowed = -temperature * np.log(1 - np.random.random())
        if first < last and change_below(line, first, last, allowed) < allowed:
            swap(order, (first, last))
            for place in range(first, len(order)):
                put(line, place, jobs, order[place], 0)
            if line[COST_BEFORE, -1] < best_cost:
                best_cost, best = line[COST_BEFORE, -1], order.copy()
    return best_cost, best


@kernel
def tabu(jobs, start, steps):
    """The best swap that changes the cost. Its jobs then rest, unless they can give a new best."""
    order, line = start.copy(), lay_out(jobs, start)
    best_cost, best = line[COST_BEFORE, -1], start.copy()
    rests_until = np.zeros(len(order), np.int64)
    for step in range(steps):
        least, move, record = 2**62, (0, 0), best_cost - line[COST_BEFORE, -1]
        for last in range(len(order)):
            for first in range(last):
                is_tabu = max(rests_until[order[first]], rests_until[order[last]]) > step
                to_beat = min(least, record) if is_tabu else least
                change = change_below(line, first, last, to_beat)
                if change < to_beat and change != 0:
                    least, move = change, (first, last)
        swap(order, move)
        for place in move:
            rests_until[order[place]] = step + 3 + below(10)
        line = lay_out(jobs, order)
        if line[COST_BEFORE, -1] < best_cost:
            best_cost, best = line[COST_BEFORE, -1], order.copy()
    return best_cost, best
