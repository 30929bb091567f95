from itertools import product

import numpy as np
import pytest
from hypothesis import given

from problems import scheduling as shared
from problems.branch_and_bound import damaged, quick, read, read_or_refused
from teacher import InputError
from teacher_problems.rcpsp_max import RcpspMax
from teacher_problems.rcpsp_max.instances import horizon, new_project, random_project
from teacher_problems.rcpsp_max.problem import INFEASIBLE, NONE_FOUND

PROBLEM = RcpspMax()
STRONGEST = PROBLEM.for_solving()
BASELINE = PROBLEM.space.default
# Activity 2 starts 1 to 3 after activity 1, and no two activities can overlap.
PLAIN = (
    "3 1 0 0\n"
    "0 1 2 1 3 [0] [0]\n1 1 1 2 [1]\n2 1 2 1 4 [-3] [2]\n3 1 1 4 [4]\n4 1 0\n"
    "0 1 0 0\n1 1 3 2\n2 1 2 2\n3 1 4 3\n4 1 0 0\n"
    "3\n"
)


def as_written(text):
    """A file's durations, demands, capacities and arcs, read without the project's own code."""
    plain = text.replace("[", "").replace("]", "").strip()
    rows = [list(map(int, line.split())) for line in plain.splitlines()]
    size = rows[0][0] + 2
    arcs = [
        (i, j, lag)
        for i, _, count, *rest in rows[1 : size + 1]
        for j, lag in zip(rest[:count], rest[count:], strict=True)
    ]
    needs = np.array(rows[size + 1 : -1])
    return needs[:, 2].copy(), needs[:, 3:].copy(), np.array(rows[-1]), arcs


def are_feasible(starts, duration, demand, capacity, arcs):
    """For each row of start times, whether it is a schedule."""
    ends = starts + duration
    fits = (starts[:, 0] == 0) & (starts.min(axis=1) >= 0) & (ends.max(axis=1) <= starts[:, -1])
    for i, j, lag in arcs:
        fits &= starts[:, j] - starts[:, i] >= lag
    for time in starts.T[:, :, None]:
        fits &= (((starts <= time) & (time < ends)) @ demand <= capacity).all(axis=1)
    return fits


def checked_makespan(outcome, *written):
    if outcome.status == "unsolved":
        return None
    assert are_feasible(np.array([outcome.solution]), *written).all()
    assert shared.value(outcome) == outcome.solution[-1]
    return shared.value(outcome)


def tiny_project(rng):
    """Four activities, with zero durations, lags to and from the dummies, and any cycles."""
    duration = np.pad(rng.integers(0, 4, 4), 1)
    ends = [rng.choice(6, 2, replace=False).tolist() for _ in range(rng.integers(6))]
    arcs = [(i, j, int(rng.integers(0, 3) if i < j else rng.integers(-6, 1))) for i, j in ends]
    return duration, rng.integers(0, 4, (6, 2)), rng.integers(3, 6, 2), arcs


def brute_force(duration, demand, capacity, arcs):
    """The least makespan, looking a little past the deadline that the solver trusts."""
    for makespan in range(horizon(duration, arcs) + 2):
        times = [range(makespan - time + 1) for time in duration[1:-1]]
        starts = np.array([(0, *inner, makespan) for inner in product(*times)]).reshape(-1, 6)
        if are_feasible(starts, duration, demand, capacity, arcs).any():
            return makespan
    return None


@pytest.mark.slow
def test_optima_and_proofs_agree_with_brute_force():
    rng, optima = np.random.default_rng(0), []
    without_backtracking = RcpspMax(search="neighbourhoods", backtracks=0)
    for seed in range(120):
        written = tiny_project(rng)
        project, optimum = new_project(*written), brute_force(*written)
        optima.append(optimum)
        for problem in (STRONGEST, without_backtracking):
            outcome = problem.solve(BASELINE, project, seed)
            assert checked_makespan(outcome, *written) == optimum
            assert (outcome == INFEASIBLE) == (optimum is None)
        for outcome in shared.restarts(PROBLEM, project, 5):
            checked_makespan(outcome, *written)
    assert 10 < optima.count(None) < 60


@pytest.mark.parametrize("sampler", ["vbss", "hbss", "greedy"])
def test_any_formula_gives_a_valid_schedule_or_none(sampler):
    problem, found = RcpspMax(sampler=sampler), 0
    for seed, heuristic in enumerate(shared.named(problem) + shared.odd_heuristics(problem)):
        project = random_project(seed, size=20, strength=0.2, windows=0.5)
        arcs = [(i, j, lag) for (i, j), lag in np.ndenumerate(project.distance)]
        outcome = problem.solve(heuristic, project, seed)
        found += checked_makespan(outcome, *project[:3], arcs) is not None
    assert found >= 5


def test_a_claim_of_optimality_is_true_even_after_a_short_search():
    claims = []
    for seed in range(30):
        project = random_project(seed, size=12, strength=0.1, windows=0.3)
        brief = RcpspMax(search="neighbourhoods", nodes=100).solve(BASELINE, project, seed)
        claims.append(isinstance(brief.value, dict))
        if claims[-1]:
            assert shared.value(brief) <= shared.value(STRONGEST.solve(BASELINE, project, seed + 1))
    assert any(claims) and not all(claims)


def test_generated_projects_have_a_schedule():
    for seed in range(20):
        project = random_project(seed, size=15, strength=0, windows=1)
        outcome = RcpspMax(search="neighbourhoods", nodes=1000).solve(BASELINE, project, seed)
        assert outcome.status == "finished"


def test_backtracking_makes_room_for_a_maximum_lag(tmp_path):
    """This rule places 1, then 3 at the time that 2 needs."""
    [project] = read(PROBLEM, tmp_path, PLAIN)
    rule = PROBLEM.space.heuristic({"priority": "successors + tail / 10"})
    assert RcpspMax(sampler="greedy", backtracks=0).solve(rule, project, 0) == NONE_FOUND
    assert RcpspMax(sampler="greedy").solve(rule, project, 0).solution == [0, 4, 7, 0, 9]


def test_finding_none_differs_from_proving_that_there_is_none(tmp_path):
    [project] = read(PROBLEM, tmp_path, PLAIN.replace("[-3]", "[-2]"))
    assert PROBLEM.solve(BASELINE, project, 0) == NONE_FOUND
    assert STRONGEST.solve(BASELINE, project, 0) == INFEASIBLE
    [contradictory] = read(PROBLEM, tmp_path, PLAIN.replace("[-3]", "[0]"))
    assert PROBLEM.solve(BASELINE, contradictory, 0) == INFEASIBLE


def test_the_variables_mean_what_they_say(tmp_path):
    """Activities 1 and 3 are eligible. The critical path takes 4, and the deadline is 9."""
    assert shared.variables_seen(PROBLEM, *read(PROBLEM, tmp_path, PLAIN)) == {
        "earliest": [0, 0], "latest": [1, 0], "window": [6, 5], "duration": [3, 4],
        "load": [2 / 3, 1], "tail": [3, 4], "successors": [2, 1], "delay_caused": [3, 3],
        "setbacks": [0, 0],
    }  # fmt: skip


def test_subdomains_repeat():
    shared.assert_subdomains_repeat(PROBLEM)


@pytest.mark.slow
def test_published_optima_and_verdicts(shared_data):
    folder = shared_data / "rcpsp-max"
    for name, value in shared.published_values(folder, ("optimal", "infeasible")).items():
        [project], written = PROBLEM.read(folder / name), as_written((folder / name).read_text())
        for outcome in shared.restarts(PROBLEM, project, 2):
            checked_makespan(outcome, *written)
        outcomes = shared.restarts(STRONGEST, project, 10)
        if value:
            assert any(checked_makespan(outcome, *written) == value for outcome in outcomes), name
        else:
            assert INFEASIBLE in outcomes, name


@pytest.mark.parametrize(
    "text", [PLAIN, PLAIN.replace(" ", "\t").replace("\n", "\r\n\r\n"), PLAIN.replace("] [", "][")]
)
def test_reading(tmp_path, text):
    [project] = read(PROBLEM, tmp_path, text)
    for found, expected in zip(project, new_project(*as_written(PLAIN)), strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3 1 0 0", "3 1 2 0", ":1: only renewable resources"),
        ("3 1 0 0", "3000 1 0 0", ":1: the number of activities must be at most"),
        ("0 0\n3\n", "0 0\n", ":11: 3 activities need 11 lines after the first, and there are 10"),
        ("1 1 1 2 [1]", "1 2 1 2 [1]", ":3: only projects with one mode"),
        ("1 1 1 2 [1]", "1 1 2 2 [1]", ":3: expected 2 successors"),
        ("1 1 1 2 [1]", "1 1 1 5 [1]", ":3: a successor must be at most 4"),
        ("2 1 2 2\n", "1 1 2 2\n", ":9: expected a line for activity 2"),
        ("4 1 0 0", "4 1 1 0", ":11: activity 4 is a dummy"),
        ("[4]", "[99999]", ":1: durations and lags add up to more than"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(PROBLEM, tmp_path, PLAIN.replace(old, new))


@quick
@given(text=damaged(PLAIN))
def test_a_damaged_file_is_solved_or_refused(tmp_path_factory, text):
    for project in read_or_refused(PROBLEM, tmp_path_factory.getbasetemp(), text):
        assert STRONGEST.solve(BASELINE, project, 0) != NONE_FOUND
