"""Run times with a cutoff: a local search for SAT with 26 parameters, and clasp with 39."""

from functools import cache

import numpy as np
from numba import njit
from scenario import Param, TimedScenario


def choice(name, *choices, **when):
    """The first choice is the default."""
    return Param(name, choices[0], choices=choices, when=_when(when))


def number(name, default, low, high, log=False, **when):
    return Param(name, default, low, high, log, when=_when(when))


def _when(parents):
    return tuple((parent, tuple(values.split())) for parent, values in parents.items())


@cache
def _planted(subdomain, instance):
    """A satisfiable k-SAT formula, as each clause's literals and each literal's clauses."""
    k, n = map(int, subdomain.split("-"))
    rng = np.random.default_rng([instance, k, n])
    m = int({3: 4.25, 4: 9.7, 5: 20.5}[k] * n)
    signs = rng.integers(2, size=(60 * m, k))
    true = signs.sum(axis=1)
    signs = signs[(true > 0) & (rng.random(len(signs)) < (0.35 + 0.1 * k) ** true)][:m]
    literals = 2 * rng.random((m, n)).argsort(axis=1)[:, :k] + (signs ^ 1)
    literals ^= rng.integers(2, size=n)[literals // 2]
    order = literals.ravel().argsort(kind="stable")
    return literals, order // k, np.searchsorted(literals.ravel()[order], np.arange(2 * n + 1))


@njit(cache=True)
def _local_search(literals, clauses, first, p, seed, cap):
    """Flips until all clauses hold. `p` has LOCAL_SEARCH's values, with choices as positions."""
    method, looks_at, sample, noise, freebie, tie, tabu, tenure, shape, cb, cm, eps = p[:12]
    greed, walk, adapts, phi, theta, weighs, rise, smooth, keep = p[12:21]
    restarts, period, shake, start, bias = p[21:]
    np.random.seed(seed)
    (m, k), n = literals.shape, len(first) // 2
    value, last = np.zeros(n, np.int64), np.full(n, -1e9)  # literal 2 * v + value[v] is true
    true, where, broken = np.zeros(m, np.int64), np.zeros(m, np.int64), np.zeros(m, np.int64)
    weight, since, score = np.ones(m), np.zeros(m), np.empty(k)
    flips, due, turn, count, best, gained = 0, 0.0, 0, 0, m, 0
    while flips < cap:
        if flips >= due:
            turn += 1
            due = (
                np.inf if restarts == 0 else flips + period * (1 if restarts == 1 else turn & -turn)
            )
            for v in range(n):
                if turn == 1 or np.random.random() < shake:
                    lean = 2 * first[2 * v + 1] - first[2 * v] - first[2 * v + 2]
                    odds = 0.5 if start == 0 else 1 / (1 + np.exp(bias * lean))
                    value[v] = np.random.random() < odds
            count, flips = 0, flips + n // 10
            for c in range(m):
                true[c] = 0
                for literal in literals[c]:
                    true[c] += literal & 1 == value[literal >> 1]
                if not true[c]:
                    broken[count], where[c], since[c] = c, count, flips
                    count += 1
        if not count:
            return flips + 1.0
        clause = broken[np.random.randint(count)]
        for _ in range(int(sample) - 1 if looks_at else 0):
            other = broken[np.random.randint(count)]
            if since[other] < since[clause] if looks_at == 1 else since[other] > since[clause]:
                clause = other
        free, newest = -1, 0
        for i in range(k):
            literal, breaks, makes = literals[clause, i], 0.0, 0.0
            for j in range(first[literal ^ 1], first[(literal ^ 1) + 1]):
                breaks += weight[clauses[j]] * (true[clauses[j]] == 1)
            for j in range(first[literal], first[literal + 1]):
                makes += weight[clauses[j]] * (true[clauses[j]] == 0)
            age = flips - last[literal >> 1]
            newest = i if last[literal >> 1] > last[literals[clause, newest] >> 1] else newest
            if method == 0:
                score[i] = -breaks + 1e-3 * (
                    np.random.random() if tie == 0 else -1 / (1 + age) if tie == 1 else makes
                )
                free = i if breaks == 0 else free
            elif method == 1:
                odds = (
                    -cb * np.log(eps + breaks) + cm * np.log(makes)
                    if shape == 0
                    else -np.log(cb) * breaks + cm * makes
                )
                score[i] = odds - np.log(-np.log(np.random.random() + 1e-300))
            else:
                score[i] = makes - breaks - 1e-3 / (1 + age)
            score[i] -= 1e6 * (tabu == 1 and age <= tenure)
        pick = score.argmax()
        if method == 0 and not (freebie == 0 and free >= 0) and np.random.random() < noise:
            pick = np.random.randint(k)
        if method == 2:
            if np.random.random() < walk:
                pick = np.random.randint(k)
            elif pick == newest and np.random.random() > greed:
                score[pick] = -np.inf
                pick = score.argmax()
            if adapts and count < best:
                best, gained, greed = count, flips, greed + (1 - greed) * phi / 2
            elif adapts and flips - gained > theta * m:
                best, gained, greed = count, flips, greed * (1 - phi)
        if weighs and free < 0:
            weight[clause] += rise
            if np.random.random() < smooth:
                weight[:] = 1 + keep * (weight - 1)
        literal = literals[clause, pick]
        value[literal >> 1], last[literal >> 1] = literal & 1, flips
        flips += 1
        for c in clauses[first[literal] : first[literal + 1]]:
            true[c] += 1
            if true[c] == 1:
                count -= 1
                broken[where[c]] = broken[count]
                where[broken[count]] = where[c]
        for c in clauses[first[literal ^ 1] : first[(literal ^ 1) + 1]]:
            true[c] -= 1
            if not true[c]:
                broken[count], where[c], since[c] = c, count, flips
                count += 1
    return cap


LOCAL_SEARCH = (
    choice("method", "walk", "odds", "novelty"),
    choice("looks_at", "any", "oldest", "newest"),
    number("sample", 2, 2, 16, True, looks_at="oldest newest"),
    number("noise", 0.5, 0.0, 1.0, method="walk"),
    choice("freebie", "yes", "no", method="walk"),
    choice("tie", "luck", "age", "makes", method="walk"),
    choice("tabu", "no", "yes"),
    number("tenure", 3, 1, 40, True, tabu="yes"),
    choice("shape", "power", "exponential", method="odds"),
    number("cb", 2.0, 1.0, 10.0, True, method="odds"),
    number("cm", 0.0, -1.0, 3.0, method="odds"),
    number("eps", 1.0, 0.05, 5.0, True, shape="power"),
    number("greed", 0.5, 0.0, 1.0, method="novelty"),
    number("walk", 0.01, 0.0001, 0.5, True, method="novelty"),
    choice("adapts", "no", "yes", method="novelty"),
    number("phi", 0.2, 0.01, 0.6, True, adapts="yes"),
    number("theta", 0.17, 0.005, 1.0, True, adapts="yes"),
    choice("weighs", "no", "yes"),
    number("rise", 0.5, 0.01, 5.0, True, weighs="yes"),
    number("smooth", 0.02, 0.001, 0.3, True, weighs="yes"),
    number("keep", 0.5, 0.0, 1.0, weighs="yes"),
    choice("restarts", "never", "fixed", "luby"),
    number("period", 500, 20, 5000, True, restarts="fixed luby"),
    number("shake", 0.5, 0.02, 1.0, True, restarts="fixed luby"),
    choice("start", "luck", "polarity"),
    number("bias", 0.3, -1.0, 1.0, start="polarity"),
)


def _local_search_flips(config, subdomain, instance, seed, cap):
    values = [(p, config.get(p.name, p.default)) for p in LOCAL_SEARCH]
    numbers = tuple(float(p.choices.index(v) if p.choices else v) for p, v in values)
    return _local_search(*_planted(subdomain, instance), numbers, seed, float(cap))


CLASP = (
    choice("heuristic", "Vsids", "Berkmin", "Vmtf", "None"),
    number("decay", 92, 70, 99, heuristic="Vsids"),
    choice("vsids_acids", "no", "yes", heuristic="Vsids"),
    number("berkmin", 512, 1, 4096, True, heuristic="Berkmin"),
    choice("berk_huang", "no", "yes", heuristic="Berkmin"),
    number("moves", 8, 2, 256, True, heuristic="Vmtf"),
    choice("init_moms", "yes", "no", heuristic="Vsids Berkmin Vmtf"),
    choice("score_res", "auto", "min", "set", "multiset", heuristic="Vsids Berkmin Vmtf"),
    choice("score_other", "auto", "no", "loop", "all", heuristic="Vsids Berkmin Vmtf"),
    choice("nant", "no", "yes", heuristic="Vsids Berkmin Vmtf"),
    choice("sign_def", "asp", "pos", "neg", "rnd"),
    choice("sign_fix", "no", "yes"),
    choice("saves", "yes", "no"),
    number("save_progress", 160, 1, 250, True, saves="yes"),
    choice("init_watches", "least", "first", "rnd"),
    choice("update_mode", "propagate", "conflict"),
    choice("strengthen", "recursive", "local", "no"),
    choice("antecedents", "all", "short", "binary", strengthen="recursive local"),
    choice("otfs", "2", "0", "1"),
    choice("update_lbd", "less", "no", "glucose", "pseudo"),
    choice("update_act", "no", "yes"),
    choice("reverse_arcs", "2", "0", "1", "3"),
    choice("loops", "shared", "common", "distinct", "no"),
    choice("random", "no", "yes"),
    number("rand_freq", 0.01, 0.001, 0.5, True, random="yes"),
    choice("schedule", "L", "no", "F", "x", "D"),
    number("base", 60, 2, 2000, True, schedule="L F x D"),
    number("growth", 1.5, 1.0, 3.0, schedule="x"),
    number("margin", 0.7, 0.5, 1.0, schedule="D"),
    choice("local_restarts", "no", "yes", schedule="L F x"),
    choice("counters", "no", "yes", schedule="L F x"),
    number("counter_rate", 3, 1, 100, True, counters="yes"),
    number("counter_bump", 1023, 10, 10000, True, counters="yes"),
    choice("deletion", "basic", "sort", "ipSort", "ipHeap"),
    number("share", 50, 10, 100),
    choice("keeps", "activity", "lbd", "mixed"),
    number("del_every", 2000, 10, 5000, True),
    number("del_glue", 2, 0, 8),
    number("contraction", 250, 2, 500, True),
)
_PLAIN = {"vsids_acids", "berk_huang", "init_moms", "score_res", "score_other", "nant",
          "sign_def", "sign_fix", "init_watches", "update_mode", "otfs", "update_lbd",
          "update_act", "reverse_arcs", "loops", "rand_freq", "local_restarts", "del_glue",
          "contraction"}  # fmt: skip


@cache
def _program(subdomain, instance):
    family, size = subdomain.split("-")
    n, rng = int(size), np.random.default_rng([instance, int(size)])
    if family == "colouring":
        edges = "".join(
            "e({},{}).".format(*rng.choice(n, 2, replace=False)) for _ in range(int(4.2 * n))
        )
        return edges + f"1{{c(X,1..4)}}1 :- X=0..{n - 1}. :- e(X,Y), c(X,K), c(Y,K)."
    if family == "queens":
        holes = "".join(
            f"s({x},{y})." for x in range(n) for y in range(n) if rng.random() < 4.6 / n
        )
        lines = f":- Y=0..{n}, 2{{q(X,Y)}}. :- D=0..{2 * n}, 2{{q(X,Y): s(X,Y), X+Y=D}}."
        return (
            holes
            + f"1{{q(X,Y): s(X,Y)}}1 :- X=0..{n - 1}."
            + lines
            + f":- D=-{n}..{n}, 2{{q(X,Y): s(X,Y), X-Y=D}}."
        )
    sizes = "".join(f"w({i},{w})." for i, w in enumerate(rng.integers(10, 50, n)))
    room = sum(int(w.split(",")[1][:-1]) for w in sizes.split(".")[:-1]) // 5 + 2
    return sizes + f"1{{in(I,1..5)}}1 :- w(I,_). :- B=1..5, #sum{{W,I: in(I,B), w(I,W)}} > {room}."


def _clasp_conflicts(c, subdomain, instance, seed, cap):
    import clingo

    control = clingo.Control(logger=lambda *message: None)
    detail = c.get({"Vsids": "decay", "Berkmin": "berkmin", "Vmtf": "moves"}.get(c["heuristic"]))
    parts = {
        "heuristic": [c["heuristic"], detail],
        "save_progress": [c.get("save_progress", 0)],
        "strengthen": [c["strengthen"], c.get("antecedents")],
        "restarts": [c["schedule"], c.get("base"), c.get("growth"), c.get("margin")],
        "counter_restarts": [c.get("counter_rate", 0), c.get("counter_bump")],
        "deletion": [c["deletion"], c["share"], c["keeps"]],
        "del_cfl": ["F", c["del_every"]],
        "seed": [seed],
    } | {name: [c[name]] for name in _PLAIN if name in c}
    solver = control.configuration.solver[0]
    for name, values in parts.items():
        setattr(solver, name, ",".join(str(v) for v in values if v is not None))
    control.configuration.solve.solve_limit = str(int(cap) + 1)
    control.add(_program(subdomain, instance))
    control.ground([("base", [])])
    return (
        cap
        if control.solve().unknown
        else 10 + control.statistics["solving"]["solvers"]["conflicts"]
    )


SCENARIOS = (
    TimedScenario(
        "local-search",
        LOCAL_SEARCH,
        ("3-60", "4-35", "5-24"),
        ("3-80", "4-42"),
        _local_search_flips,
        6000,
        300,
    ),
    TimedScenario(
        "clasp",
        CLASP,
        ("colouring-50", "queens-34", "packing-16"),
        ("colouring-60",),
        _clasp_conflicts,
        1500,
        100,
    ),
)
