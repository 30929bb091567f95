import json
from collections import Counter
from operator import itemgetter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from problems import branch_and_bound as shared
from problems.branch_and_bound import damaged, quick, steer
from teacher import InputError, learn, run_multistart
from teacher_problems.bin_packing import VARIABLES, BinPacking, Items, random_items
from teacher_problems.bin_packing.distributions import DISTRIBUTIONS
from teacher_problems.bin_packing.forecast import PATIENCE, PRIOR, new_forecast, revise

PROBLEM = BinPacking().for_solving()
NAMED = {name: PROBLEM.space.heuristic(changes) for name, changes in PROBLEM.heuristics.items()}
OR_LIBRARY = "2\n one\n 10 3 2\n6\n5\n4\n two\n 20 2 1\n7\n13"
BPPLIB = "3\n10\n6\n5\n4\n"


@st.composite
def instances(draw):
    capacity = draw(st.sampled_from([1, 7, 20, 150, 1001]))
    sizes = draw(st.lists(st.integers(1, capacity), min_size=1, max_size=60))
    return Items(capacity, np.array(sizes))


def bins_of(heuristic, items):
    return PROBLEM.solve(heuristic, items, 0).solution


def bin_by_bin(items, score):
    """FunSearch's rules as stated: a bin for each item, and the first highest score wins."""
    rooms, chosen = [items.capacity] * len(items.sizes), []
    for size in items.sizes.tolist():
        fitting = [number for number, room in enumerate(rooms) if room >= size]
        chosen.append(max(fitting, key=lambda number: score(rooms, number, size)))
        rooms[chosen[-1]] -= size
    return chosen


def squares(rooms, capacity):
    return sum(n * n for room, n in Counter(rooms).items() if 0 < room < capacity)


def placed(rooms, number, size):
    return [*rooms[:number], rooms[number] - size, *rooms[number + 1 :]]


@quick
@given(instances())
@pytest.mark.slow
def test_the_classical_rules_are_their_definitions(items):
    def sum_of_squares(rooms, number, size):
        return -squares(placed(rooms, number, size), items.capacity), -rooms[number]

    assert bins_of(NAMED["first-fit"], items) == bin_by_bin(items, lambda *_: 0)
    assert bins_of(NAMED["best-fit"], items) == bin_by_bin(items, lambda rooms, n, _: -rooms[n])
    assert bins_of(NAMED["sum-of-squares"], items) == bin_by_bin(items, sum_of_squares)


@pytest.mark.parametrize(
    "formula", ["0", "n_room - 2 * n_gap", "(gap > item) - new * (seen > 40)", "position - new"]
)
def test_scoring_each_room_once_is_scoring_its_oldest_bin(formula):
    heuristic, items = steer(PROBLEM, formula), random_items("coarse", 150, seed=1)
    unused = dict.fromkeys(VARIABLES, 0)

    def score(rooms, number, size):
        room, seen = rooms[number], np.searchsorted(items.sizes.cumsum(), 3000 - sum(rooms) + 1) + 1
        counts = Counter(room for room in rooms if 0 < room < 20)
        known = {"item": size / 20, "gap": (room - size) / 20, "new": room == 20, "seen": seen}
        known |= {"n_room": counts[room], "n_gap": counts[room - size]}
        known |= {"position": (rooms.index(room) + 1) / (rooms.index(20) + 1)}
        return heuristic["priority"](**unused | known)

    assert bins_of(heuristic, items) == bin_by_bin(items, score)


@quick
@given(instances(), st.sampled_from([*NAMED.values(), *shared.random_heuristics(PROBLEM)]))
def test_every_formula_packs_validly_and_never_looks_ahead(items, heuristic):
    outcome = PROBLEM.solve(heuristic, items, 0)
    loads, bound = np.bincount(outcome.solution, items.sizes), np.ceil(items.sizes.sum() / items[0])
    assert 0 < loads.min() <= loads.max() <= items.capacity
    assert outcome.value == pytest.approx(
        {"value": len(loads), "bound": bound, "excess": 100 * (len(loads) / bound - 1)}
    )
    half = (len(items.sizes) + 1) // 2
    assert bins_of(heuristic, Items(items.capacity, items.sizes[:half])) == outcome.solution[:half]


def test_a_variable_does_not_depend_on_which_others_are_used():
    shared.assert_watching_changes_nothing(PROBLEM, random_items("fine", 300, seed=0))


def test_the_forecast_solves_the_stopping_problem():
    forecast, seen = new_forecast(12), 40
    forecast.met[[3, 5]] = 10, 30
    odds = (np.array([10, 0, 30]) + PRIOR / 3) / (seen + PRIOR)
    for _ in range(3):
        revise(forecast, seen)
    ends, goes_on = np.arange(13.0), 1 - 1 / (PATIENCE + seen / 2 + 1)
    for _ in range(3000):  # value iteration
        after = [np.minimum(ends, np.r_[[np.inf] * size, ends[:-size]]) for size in (3, 4, 5)]
        ends = (1 - goes_on) * np.arange(13) + goes_on * (odds @ after)
    assert forecast.lone_waste * np.arange(13) == pytest.approx(ends, abs=1e-5)
    assert forecast.fits.tolist() == [0] * 3 + [0.25] * 2 + [1] * 8


def test_the_forecast_leaves_a_gap_that_can_be_filled():
    items = Items(10, np.array([4, 3, 3] * 100 + [4, 4]))
    assert len(set(bins_of(NAMED["best-fit"], items)[-2:])) == 1  # wastes 2
    assert len(set(bins_of(steer(PROBLEM, "-loss"), items)[-2:])) == 2


def excess_on(files, name):
    outcomes = [PROBLEM.solve(NAMED[name], items, 0).value for items in files.values()]
    used, bound = (sum(map(itemgetter(key), outcomes)) for key in ("value", "bound"))
    return round(100 * (used / bound - 1), 2)


@pytest.mark.parametrize(
    ("number", "first_fit", "best_fit", "funsearch"),
    [(1, 6.42, 5.81, 5.30), (2, 6.45, 6.06, 4.19), (3, 5.74, 5.37, 3.11), (4, 5.23, 4.94, 2.47)],
)
def test_the_published_rows(shared_data, number, first_fit, best_fit, funsearch):
    files = PROBLEM.read(shared_data / "bin-packing" / f"binpack{number}.txt")
    assert excess_on(files, "first-fit") == first_fit
    assert excess_on(files, "best-fit") == best_fit
    assert excess_on(files, "uniform") < funsearch


@pytest.mark.parametrize(
    ("name", "rival", "distribution", "count"),
    [
        ("weibull", "sum-of-squares", "weibull", 5000),
        ("learned", "best-fit", "lognormal", 500),
        ("uniform-any-length", "best-fit", "uniform", 250),
    ],
)
def test_the_learned_rules_beat_the_best_classical_one(name, rival, distribution, count):
    fresh = {seed: random_items(distribution, count, seed) for seed in range(20)}
    assert excess_on(fresh, name) < excess_on(fresh, rival)


def test_generated_sizes_fit_and_follow_the_seed():
    for name in DISTRIBUTIONS:
        items = random_items(name, 200, seed=1).checked()
        assert (items.sizes == random_items(name, 200, seed=1).sizes).all()
        assert (items.sizes != random_items(name, 200, seed=2).sizes).any()
    assert set(random_items("uniform", 5000, seed=0).sizes) == set(range(20, 101))


def test_lists_of_any_length_include_short_ones():
    short, _ = BinPacking(sizes="uniform-any-length").subdomains()
    lengths = [len(short.instances(seed).sizes) for seed in range(100)]
    assert 10 <= min(lengths) < 30 < 270 < max(lengths) <= 300


@pytest.mark.slow
def test_a_short_study_beats_best_fit_and_stores_no_packings():
    study = learn(BinPacking(sizes="uniform"), budget=600, seed=0, n_jobs=1)
    assert study.verdict == "better"
    assert all(run.solution is None for run in study.runs)


@pytest.mark.slow
def test_the_command_gives_the_bins_used_and_each_items_bin(cli, tmp_path):
    (tmp_path / "two.txt").write_text(OR_LIBRARY)
    lines = cli("solve", "bin-packing", "two.txt", "--json", "--jobs", 1).stdout.splitlines()
    found = [itemgetter("instance", "value", "solution")(json.loads(line)) for line in lines]
    assert found == [("two.txt#one", 2, [0, 1, 0]), ("two.txt#two", 1, [0, 0])]


def test_a_multistart_counts_in_bins():
    items = random_items("uniform", 200, seed=0)
    fewest = min(max(bins_of(heuristic, items)) + 1 for heuristic in NAMED.values())
    assert run_multistart(PROBLEM, items, n_jobs=1).value == fewest


@pytest.mark.parametrize(
    "items", [(10, []), (10, [0]), (10, [11]), (10, [1.5]), (10.5, [1]), (10**9, [1])]
)
def test_impossible_items_are_refused(items):
    with pytest.raises(InputError, match="whole number"):
        bins_of(NAMED["best-fit"], Items(*items))


def test_an_unknown_option_is_refused():
    with pytest.raises(InputError, match="mixed, uniform, uniform-any-length, weibull"):
        BinPacking(sizes="normal")


@pytest.mark.parametrize(
    "text",
    [
        BPPLIB,
        "\ufeffMy items\r\n\r\n3\r\n10\r\n6;5;4",
        "one\n10,3,2\n6,,\n5,,\n4,,\n",
        "3\n1.0\n0.6\n0.5\n0.4\n",
    ],
)
def test_spellings_of_one_instance(tmp_path, text):
    [(capacity, sizes)] = shared.read(PROBLEM, tmp_path, text)
    assert (capacity, sizes.tolist()) == (10, [6, 5, 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("About these files", ":1: not a bin packing file"),
        ("3\n10\n6\n5\n", ":1: this line promises 3 items, but 2 follow"),
        (BPPLIB + "1\n", ":6: line 1 promises only 3 items"),
        ("3\n10\n6\n11\n4\n", ":4: a size must be above 0 and at most 10"),
        ("3\n10\n6\nfive\n4\n", ":4: a size must be a number"),
        ("1\n10\n1e-9\n", ":2: .* round them"),
        ("1000001\n10\n1\n", ":1: the number of items must be at most"),
        ("200000\n1000000\n1\n", ":1: .* past the limit"),
        ("3" + OR_LIBRARY[1:], ":1: this line promises 3 instances, but there are 2"),
        (OR_LIBRARY.replace("two", "one"), ":7: two instances are named one"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        shared.read(PROBLEM, tmp_path, text)


@quick
@given(st.sampled_from([OR_LIBRARY, BPPLIB]).flatmap(damaged))
def test_a_damaged_file_is_solved_or_refused(tmp_path_factory, text):
    shared.assert_solved_or_refused(PROBLEM, tmp_path_factory.mktemp("damaged"), text)


@quick
@given(instances(), st.integers(0, 30))
@pytest.mark.slow
def test_raw_inputs_pack_as_if_every_bin_were_scored_and_the_oldest_won_ties(items, least):
    raw = BinPacking(inputs="raw").for_solving()
    rule = raw.space.heuristic({"priority": f"2 * (room == item) + (room - item > {least})"})

    def score(rooms, number, size):
        return 2 * (rooms[number] == size) + (rooms[number] - size > least)

    assert raw.solve(rule, items, 0).solution == bin_by_bin(items, score)
    assert raw.solve(raw.space.default, items, 0).solution == bins_of(NAMED["best-fit"], items)
