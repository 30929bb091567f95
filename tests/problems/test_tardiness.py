from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given

from problems import scheduling as shared
from problems.branch_and_bound import damaged, quick, read, read_or_refused
from problems.scheduling import exchanged, tardiness
from teacher import InputError
from teacher_problems.tardiness import Tardiness
from teacher_problems.tardiness.dynasearch import _best_moves, lay_out
from teacher_problems.tardiness.instances import Jobs, random_jobs

PROBLEM = Tardiness()
GREEDY = Tardiness(sampler="greedy", search="none")
BASELINE = PROBLEM.space.default
PLAIN = "4 2 6\n1 3 2\n3 9 7\n"
THREE = Jobs(*np.array([[4, 2, 6], [1, 3, 2], [3, 9, 7]]))


def jobs_of(size, seed):
    return random_jobs(seed, size=size, tightness=0.3 + seed % 5 / 8, spread=0.6)


def rearranged(order, first, last, insertions):
    """The order after each move on the stretch from `first` to `last`."""
    yield exchanged(order, first, first + 1, last, last + 1)
    for cut in (first + 1, last) if insertions else ():
        yield exchanged(order, first, cut, cut, last + 1)


@pytest.mark.parametrize("sampler", ["vbss", "hbss", "greedy"])
@pytest.mark.parametrize("search", Tardiness.searches)
@pytest.mark.slow
def test_the_value_is_the_cost_of_the_order(sampler, search):
    problem = Tardiness(sampler=sampler, search=search, kicks=5)
    for seed, heuristic in enumerate(shared.named(problem) + shared.odd_heuristics(problem)):
        for size in (1, 2, 25):
            jobs = jobs_of(size, seed)
            outcome = problem.solve(heuristic, jobs, seed)
            assert shared.value(outcome) == tardiness(jobs, outcome.solution)


def test_iterated_dynasearch_agrees_with_brute_force():
    for seed in range(10):
        jobs = jobs_of(6, seed)
        optimum = min(tardiness(jobs, order) for order in permutations(range(6)))
        assert shared.value(PROBLEM.for_solving().solve(BASELINE, jobs, seed)) == optimum


@pytest.mark.parametrize("insertions", [False, True])
def test_a_dynasearch_step_is_the_best_set_of_independent_moves(insertions):
    def reachable(order, first):
        yield order
        for start, last in combinations(range(first, len(order)), 2):
            for changed in rearranged(order, start, last, insertions):
                yield from reachable(changed, last + 1)

    order = list(range(7))
    for seed in range(10):
        jobs = jobs_of(7, seed)
        change, _, _ = _best_moves(lay_out(jobs, np.array(order)), insertions, True)
        assert tardiness(jobs, order) + change == min(
            tardiness(jobs, changed) for changed in reachable(order, 0)
        )


@pytest.mark.parametrize("moves", ["swap", "gpi"])
@pytest.mark.parametrize("search", ["hill-climbing", "dynasearch"])
def test_a_descent_ends_at_a_local_optimum(search, moves):
    for seed in range(5):
        jobs = jobs_of(20, seed)
        outcome = Tardiness(search=search, moves=moves).solve(BASELINE, jobs, seed)
        for first, last in combinations(range(20), 2):
            for order in rearranged(outcome.solution, first, last, moves == "gpi"):
                assert tardiness(jobs, order) >= shared.value(outcome)


def test_greedy_rules_are_the_textbook_sorts():
    jobs = jobs_of(30, 0)
    for name, key in (("EDD", jobs.due), ("WSPT", -jobs.weight / jobs.time)):
        heuristic = GREEDY.space.heuristic(GREEDY.heuristics[name])
        assert GREEDY.solve(heuristic, jobs, 0).solution == np.argsort(key, kind="stable").tolist()


def test_the_variables_mean_what_they_say():
    """R&M starts with job 1, which ends at time 2."""
    assert shared.variables_seen(GREEDY, THREE, decision=1) == {
        "weight": [1, 2], "time": [4, 6], "due": [3, 7], "slack": [0, 0], "overrun": [9, 5],
        "now": [2, 2], "work_left": [10, 10], "mean_time": [5, 5], "mean_weight": [1.5, 1.5],
        "mean_slack": [0, 0], "late_share": [1, 1],
    }  # fmt: skip
    first = shared.variables_seen(GREEDY, THREE)
    assert (first["slack"], first["late_share"][0]) == ([0, 7, 1], 1 / 3)


def test_options():
    assert (GREEDY.noise, list(GREEDY.space.default)) == ("none", ["priority", "direction"])
    assert GREEDY.for_solving() is GREEDY
    strongest = Tardiness(sampler="greedy", kicks=7).for_solving()
    assert (strongest.search, strongest.kicks) == ("iterated-dynasearch", 7)
    assert strongest.noise == "seeded"
    for option, value in (("sampler", "x"), ("search", None), ("moves", 1), ("kicks", 1.5)):
        with pytest.raises(InputError, match=f"{option} must be"):
            Tardiness(**{option: value})


def test_backward_ends_with_a_punctual_job_or_else_the_highest_score():
    rule = GREEDY.space.heuristic(GREEDY.heuristics["backward"])
    for seed in range(10):
        jobs = jobs_of(30, seed)
        order = GREEDY.solve(rule, jobs, 0).solution
        for count in range(1, 31):
            waiting = order[:count]
            overrun = np.maximum(0, jobs.time[waiting].sum() - jobs.due[waiting])
            cost_rate = jobs.weight[waiting] * overrun / jobs.time[waiting]
            assert cost_rate[-1] == pytest.approx(cost_rate.min())


def test_the_learned_rule_beats_the_baseline():
    shared.assert_learned_beats_the_baseline(GREEDY, cases=20)


def test_subdomains_repeat():
    shared.assert_subdomains_repeat(PROBLEM)


@pytest.mark.slow
def test_restarts_reach_the_published_values(shared_data):
    folder = shared_data / "weighted-tardiness"
    values = shared.published_values(folder, ("optimal", "best-known"))
    for name, jobs in list(PROBLEM.read(folder / "wt100.txt").items())[::4]:
        outcomes = shared.restarts(PROBLEM.for_solving(), jobs, 25)
        assert any(tardiness(jobs, outcome.solution) == values[name] for outcome in outcomes), name
    for name in ("README.txt", "SOURCE.md", "values.csv", "wtbest100b.txt", "wtopt40.txt"):
        with pytest.raises(InputError):
            PROBLEM.read(folder / name)


@pytest.mark.parametrize("text", [PLAIN, "\ufeff4,2,6\r\n\r\n1,3,2\r\n3.0,9,7 # due"])
def test_three_lines_are_one_instance(tmp_path, text):
    [jobs] = read(PROBLEM, tmp_path, text)
    np.testing.assert_array_equal(jobs, THREE)


def test_the_name_gives_the_size_of_a_stream(tmp_path):
    instances = read(PROBLEM, tmp_path, 2 * PLAIN.replace("\n", " "), "wt3.txt")
    assert list(instances) == ["wt3_1", "wt3_2"]
    np.testing.assert_array_equal(instances["wt3_2"], THREE)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("jobs", "1 2 3 4 5 6", ":1: the number of jobs is unknown"),
        ("wt3", PLAIN + "4 2", ":4: the last instance has 2 numbers"),
        ("wt3", PLAIN.replace("4", "0"), ":1: a processing time must be at least 1"),
        ("wt3", PLAIN.replace("1", "1.5"), ":2: a weight must be a whole number"),
        ("wt5000", PLAIN, ":1: the number of jobs in the file's name must be at most"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(PROBLEM, tmp_path, text, name)


@quick
@given(text=damaged(PLAIN))
def test_a_damaged_file_is_solved_or_refused(tmp_path_factory, text):
    for jobs in read_or_refused(PROBLEM, tmp_path_factory.getbasetemp(), text):
        outcome = PROBLEM.solve(BASELINE, jobs, 0)
        assert shared.value(outcome) == tardiness(jobs, outcome.solution)
