from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given

from problems import scheduling as shared
from problems.branch_and_bound import damaged, quick, read, read_or_refused
from teacher import InputError
from teacher_problems.tardiness_setups import TardinessSetups
from teacher_problems.tardiness_setups.instances import new_shop, random_shop

PROBLEM = TardinessSetups()
GREEDY = TardinessSetups(sampler="greedy")
BASELINE = PROBLEM.space.default
SETUPS = "-1 0 1\n-1 1 2\n-1 2 3\n0 1 4\n0 2 5\n1 0 6\n1 2 7\n2 0 8\n2 1 9\n"
PLAIN = (
    "Problem Instance: 1\nProblem Size: 3\nBegin Problem Specification\n"
    "Process Times:\n4\n2\n6\nWeights:\n1\n3\n0\nDuedates:\n3\n9\n7\n"
    f"Setup Times:\n{SETUPS}End Problem Specification\n"
)


def shop_of(size, seed):
    tightness, severity = 0.3 + seed % 3 * 0.3, 0.25 + seed % 2 / 2
    return random_shop(seed, size=size, tightness=tightness, spread=0.5, severity=severity)


def cost(shop, order):
    return shared.tardiness(shop.jobs, order, shop.setup)


@pytest.mark.parametrize("sampler", ["vbss", "hbss", "greedy"])
@pytest.mark.parametrize("search", TardinessSetups.searches)
@pytest.mark.slow
def test_the_value_is_the_cost_of_the_order(sampler, search):
    problem = TardinessSetups(sampler=sampler, search=search, kicks=10)
    for seed, heuristic in enumerate([BASELINE, *shared.odd_heuristics(problem)]):
        shop = shop_of(20, seed)
        without_setups = new_shop(shop.jobs, 0 * shop.setup)
        for instance in (shop_of(1, seed), shop_of(2, seed), shop, without_setups):
            outcome = problem.solve(heuristic, instance, seed)
            assert shared.value(outcome) == cost(instance, outcome.solution)


def test_the_iterated_search_agrees_with_brute_force():
    for seed in range(10):
        shop = shop_of(6, seed)
        optimum = min(cost(shop, order) for order in permutations(range(6)))
        assert shared.value(PROBLEM.for_solving().solve(BASELINE, shop, seed)) == optimum


@pytest.mark.parametrize("search", ["hill-climbing", "iterated"])
def test_no_move_improves_the_result(search):
    moves = [(a, c, c, d) for a, c, d in combinations(range(15), 3)]
    moves += [(a, a + 1, c, c + 1) for a, c in combinations(range(14), 2)]
    for seed in range(6):
        shop = shop_of(14, seed)
        outcome = TardinessSetups(search=search, kicks=3).solve(BASELINE, shop, seed)
        for move in moves:
            assert cost(shop, shared.exchanged(outcome.solution, *move)) >= shared.value(outcome)


def test_the_baseline_is_atcs_as_published():
    shop = shop_of(30, 1)
    time, weight, due = shop.jobs
    mean_setup = shop.setup.sum() / 30**2
    makespan = 30 * (time.mean() + (0.6876 - 0.097 * np.log(30)) * mean_setup)
    spread = np.ptp(due) / makespan
    k1 = 4.5 + spread if spread <= 0.5 else 6 - 2 * spread
    k2 = (1 - due.mean() / makespan) / (2 * np.sqrt(mean_setup / time.mean()))
    order, now = [-1], 0
    for _ in range(30):
        slack, setup = np.maximum(0, due - time - now), shop.setup[order[-1]]
        index = weight / time * np.exp(-slack / (k1 * time.mean()) - setup / (k2 * mean_setup))
        index[order[1:]] = -1
        order.append(index.argmax())
        now += setup[order[-1]] + time[order[-1]]
    assert GREEDY.solve(BASELINE, shop, 0).solution == order[1:]


def test_the_setup_variables_mean_what_they_say(tmp_path):
    [shop] = read(PROBLEM, tmp_path, PLAIN)
    seen = shared.variables_seen(GREEDY, shop)
    assert (seen["setup"], seen["mean_setup"]) == ([1, 2, 3], [5, 5, 5])
    slack = np.array(seen["slack"])
    urgency = shop.jobs.weight.clip(0.001) / shop.jobs.time * np.exp(-slack / shop.slack_scale)
    for job in range(3):
        others = np.arange(3) != job
        handicap = shop.setup_scale * np.log(urgency[others].max() / urgency[others])
        to, back = shop.setup[job, others], shop.setup[:3, job][others]
        assert seen["next_setup"][job] == pytest.approx(min(to + handicap))
        assert seen["other_setup"][job] == pytest.approx(min(back + handicap))


def test_the_learned_rule_beats_the_baseline():
    shared.assert_learned_beats_the_baseline(GREEDY, cases=60)


def test_subdomains_repeat():
    shared.assert_subdomains_repeat(PROBLEM)


@pytest.mark.parametrize("number", [21, 61, 91, 111])
def test_restarts_reach_the_published_optimum(shared_data, number):
    file = shared_data / "tardiness-setups" / f"wt_sds_{number}.instance"
    [shop], optimum = PROBLEM.read(file), shared.published_values(file.parent)[file.name]
    outcomes = shared.restarts(PROBLEM.for_solving(), shop, 15)
    assert any(cost(shop, outcome.solution) == optimum for outcome in outcomes)


@pytest.mark.parametrize(
    "text", [PLAIN, PLAIN.upper().replace("\n", "\r\n\r\n"), PLAIN.replace("Duedates", "Due dates")]
)
def test_reading(tmp_path, text):
    [shop] = read(PROBLEM, tmp_path, text)
    np.testing.assert_array_equal(shop.jobs, [[4, 2, 6], [1, 3, 0], [3, 9, 7]])
    np.testing.assert_array_equal(shop.setup, [[0, 4, 5], [6, 0, 7], [8, 9, 0], [1, 2, 3]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Problem Size: 3\n", "", ":1: no line gives `Problem Size:`"),
        ("Size: 3", "Size: 4", ":4: 3 numbers follow, but the problem size is 4"),
        ("Size: 3", "Size: 9999", ":2: the problem size must be at most"),
        ("Weights:", "Duedates:", ":8: expected `Weights:`"),
        ("-1 1 2\n", "", ":16: the setup from job -1 to job 1 is missing"),
        ("0 2 5", "0 1 5", ":21: the setup from job 0 to job 1 is given twice"),
        ("0 2 5", "0 3 5", ":21: the job must be at most 2"),
        ("End Problem Specification\n", "", ":25: the file ends before"),
        (PLAIN, 2 * PLAIN, ":27: there is more after"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(PROBLEM, tmp_path, PLAIN.replace(old, new))


@quick
@given(text=damaged(PLAIN))
def test_a_damaged_file_is_solved_or_refused(tmp_path_factory, text):
    for shop in read_or_refused(PROBLEM, tmp_path_factory.getbasetemp(), text):
        outcome = PROBLEM.solve(BASELINE, shop, 0)
        assert shared.value(outcome) == cost(shop, outcome.solution)
