import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from problems import branch_and_bound as shared
from teacher import InputError
from teacher_problems.knapsack import Items, Knapsack, random_items

PROBLEM = Knapsack()
BASELINE = PROBLEM.space.heuristic()
PLAIN = "3 10\n6 5\n5 4\n9 7\n"
PISINGER = "first\nn 3\nc 10\nz 11\ntime 0.00\n1,6,5,1\n2,5,4,1\n3,9,7,0\n-----\n\n"


def checked_profit(items, outcome):
    packed = outcome.solution
    assert len(set(packed)) == len(packed)
    assert items.weights[packed].sum() <= items.capacity
    assert items.profits[packed].sum() / items.profit_scale == outcome.value["value"]
    return outcome.value["value"]


def brute_force(items):
    count = len(items.profits)
    subsets = np.arange(2**count)[:, None] >> np.arange(count) & 1
    return (subsets @ items.profits)[subsets @ items.weights <= items.capacity].max()


def listed(items):
    return items.profits.tolist(), items.weights.tolist(), items.capacity


@pytest.mark.parametrize("largest", [3, 20, 1000, 10**14])
@pytest.mark.parametrize("is_correlated", [False, True])
@pytest.mark.slow
def test_every_formula_finds_the_optimum(largest, is_correlated):
    """With ties, weights and profits of zero, items that never fit, and sums near the limit."""
    heuristics, rng = shared.random_heuristics(PROBLEM), np.random.default_rng(0)
    for count in 4 * list(range(1, 13)):
        profits, weights = rng.integers(0, largest, (2, count))
        if is_correlated:
            profits = weights + profits % 3
        items = Items(profits, weights, int(rng.integers(0, weights.sum() + 2)))
        optimum = brute_force(items)
        for heuristic in heuristics:
            outcome = PROBLEM.solve(heuristic, items, 0)
            assert (outcome.status, checked_profit(items, outcome)) == ("finished", optimum)


def test_many_items_agree_with_dynamic_programming():
    rng = np.random.default_rng(0)
    weights = rng.integers(1, 200, 100)
    items = Items(weights + rng.integers(0, 60, 100), weights, 4000, 10**7)
    best = np.zeros(items.capacity + 1, int)
    for profit, weight in zip(items.profits, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)
    for heuristic in shared.random_heuristics(PROBLEM):
        assert checked_profit(items, PROBLEM.solve(heuristic, items, 0)) == best[-1]


def test_subdomains():
    shared.assert_subdomains_suit_the_baseline(PROBLEM)


def test_a_stopped_search_gives_its_best_packing():
    items = random_items("strong", 200, 10, seed=0)
    stopped = PROBLEM.solve(BASELINE, items, 0)
    assert (stopped.status, stopped.value["nodes"]) == ("censored", 10)
    assert checked_profit(items, stopped) > 0


@pytest.mark.slow
def test_published_optima():
    data, values = shared.published("knapsack")
    unproved = set()
    for path in data.glob("*/*"):
        name, read = path.relative_to(data).as_posix(), PROBLEM.read(path)
        keys = [name] if isinstance(read, list) else [f"{name}#{inner}" for inner in read]
        instances = read if isinstance(read, list) else read.values()
        for key, items in zip(keys, instances, strict=True):
            outcome = Knapsack(node_limit=100_000).solve(BASELINE, items, 0)
            if outcome.status == "finished":
                assert round(checked_profit(items, outcome), 4) == values[key]
            else:
                unproved.add(path.name)
    assert unproved == {"f8_l-d_kp_23_10000", "knapPI_3_2000_1000_1", "knapPI_3_5000_1000_1"}


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN + "1 1 0",
        PLAIN.replace("\n", "\r\n\r\n").replace(" ", "\t"),
        "3 small items\n" + PLAIN.replace(" ", ";"),
        "n,capacity\n3,10\nProfit,Weight\n6,5\n5,4\n9.0,7",
    ],
)
def test_spellings_of_one_instance(tmp_path, text):
    [items] = shared.read(PROBLEM, tmp_path, text)
    assert listed(items) == ([6, 5, 9], [5, 4, 7], 10)


def test_pisinger_files_hold_named_instances(tmp_path):
    second = PISINGER.replace("first", "second").replace("c 10", "C,9,,")
    named = shared.read(PROBLEM, tmp_path, PISINGER + second)
    assert {name: listed(items) for name, items in named.items()} == {
        "first": ([6, 5, 9], [5, 4, 7], 10),
        "second": ([6, 5, 9], [5, 4, 7], 9),
    }


def test_decimals_are_exact(tmp_path):
    """In floats, 0.1 + 0.2 would not fit in 0.3."""
    [items] = shared.read(PROBLEM, tmp_path, "3 0.3\n1.25 0.1\n1.5 0.2\n2.7 0.3\n")
    outcome = PROBLEM.solve(BASELINE, items, 0)
    assert (outcome.value["value"], outcome.solution) == (2.75, [0, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("instance,value\nf1,295\n", ":1: not a knapsack instance"),
        (PLAIN.removesuffix("9 7\n"), ":1: this line promises 3 items, but 2 follow"),
        (PLAIN + "1 1\n", ":1: this line promises 3 items, but 4 follow"),
        (PLAIN.replace("6 5", "6 -5"), ":2: a weight must be at least 0"),
        (PLAIN.replace("6 5", "6,5;5"), ":2: .*write decimals with a point"),
        (PLAIN.replace("6 5", "6 0.12345678901234567"), ":1: .*too many digits"),
        (PLAIN.replace("10\n", "10\nweight value\n"), ":2: the columns must be `profit weight`"),
        (PLAIN.replace("6 5", "1.020;5"), ":2: 1.020 is ambiguous: write 1020, or 1.0200"),
        ("200000 5\n", ":1: the number of items must be at most 100000"),
        (PISINGER.replace("c 10\n", ""), ":2: a line `c capacity` must follow"),
        (PISINGER.replace("2,5,4,1\n", ""), ":7: expected item 2"),
        (PISINGER + PISINGER, ":11: a second instance is named 'first'"),
    ],
)
def test_bad_files_are_refused_by_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        shared.read(PROBLEM, tmp_path, text)


@shared.quick
@given(
    st.lists(st.tuples(st.integers(0, 10**9), st.integers(1, 10**9)), min_size=1),
    st.sampled_from(" \t,;"),
)
def test_written_items_read_back(tmp_path_factory, rows, separator):
    text = "".join(f"{a}{separator}{b}\n" for a, b in [(len(rows), 1), *rows])
    [items] = shared.read(PROBLEM, tmp_path_factory.getbasetemp(), text)
    assert listed(items) == ([p for p, _ in rows], [w for _, w in rows], 1)


@shared.quick
@given(shared.damaged(PLAIN) | shared.damaged(PISINGER + PISINGER.replace("first", "second")))
def test_damage_never_crashes_the_reader(tmp_path_factory, text):
    shared.assert_solved_or_refused(PROBLEM, tmp_path_factory.getbasetemp(), text)
