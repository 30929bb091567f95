"""Choosing members and a rule from a table of costs."""

import json
import math

import numpy as np
import pytest

from teacher import InputError
from teacher.stats.rule import Rule, checked_features
from teacher.stats.selection import Costs, complementary, select
from teacher.stats.trees import Ranks, small_tree


def table_of(costs, **features):
    known = [dict(zip(features, row, strict=True)) for row in zip(*features.values(), strict=True)]
    return Costs(np.array(costs, float), np.ones(len(costs)), list(map(checked_features, known)))


def test_a_member_is_worth_what_it_adds_and_not_its_own_mean():
    costs = [[2, 2.1, 1, 9], [2, 2.1, 9, 9], [2, 2.1, 9, 1.5]]
    assert complementary(table_of(costs), 4) == [0, 2, 3]


@pytest.mark.slow
def test_a_threshold_is_found_among_useless_features_and_reads_well():
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 290, 40), rng.uniform(310, 1e6, 40))
    costs = np.where((x > 300)[:, None], [2, 1, 3], [1, 2, 3]) + rng.normal(0, 0.1, (80, 3))
    junk = {"same": [1] * 80, "gone": [math.nan] * 80, "huge": rng.choice([math.inf, -1e308], 80)}
    members, rule = select(table_of(costs, x=x, noise=rng.random(80), **junk), 3)
    assert sorted(members) == [0, 1] and rule.features == ["x"]
    assert [members[rule.choose({"x": value})] for value in (5, 280, 1e5)] == [0, 0, 1]
    assert len(rule.lines(["a", "b"])) == 4


def test_a_wrong_choice_is_weighed_by_its_cost():
    """Above 0.5 the second wins four times in five, and loses far more the fifth time."""
    x = np.linspace(0, 1, 200)
    second = np.where(x < 0.5, 0.5, np.where(np.arange(200) % 25 < 5, 30, 0.9))
    members, rule = select(table_of(np.c_[np.ones(200), second], x=x.round()), 2)
    assert [members[rule.choose({"x": value})] for value in (0, 1)] == [1, 0]


def test_that_a_feature_is_missing_can_decide():
    x = [math.nan, 1, 1] * 10
    members, rule = select(table_of([[3, 1], [1, 2], [1, 2]] * 10, x=x), 2)
    assert [members[rule.choose(known)] for known in ({}, {"x": -5})] == [1, 0]


@pytest.mark.slow
def test_noise_seldom_passes_for_a_reason_to_choose():
    def count(seed):
        rng = np.random.default_rng(seed)
        table = table_of(rng.lognormal(0, 0.3, (60, 3)), x=rng.random(60), y=rng.random(60))
        return len(select(table, 3, readable=True).members)

    assert sum(count(seed) > 1 for seed in range(20)) <= 1


def test_a_forest_is_used_where_no_small_tree_is_as_good():
    x = np.random.default_rng(0).random((5, 400))
    lead = x.sum(axis=0) - 2.5
    features = {f"f{n}": row for n, row in enumerate(x)}
    members, rule = select(table_of(np.c_[3 + lead, 3 - lead], **features), 2)
    stored = Rule(**json.loads(json.dumps(vars(rule), allow_nan=False)))
    assert len(rule.roots) > 1 and stored == rule
    assert [members[stored.choose(dict.fromkeys(features, v))] for v in (0.4, 0.6)] == [0, 1]


@pytest.mark.parametrize("features", [[1, 2], {"x": "1"}, {"x": [1]}, None])
def test_features_must_be_numbers_by_name(features):
    with pytest.raises(InputError, match="feature"):
        checked_features(features)


def test_one_miss_at_a_border_does_not_hide_a_rule_in_a_short_race():
    x = np.append(np.linspace(0.1, 0.499, 8), np.linspace(0.501, 1, 22))
    costs = np.where((x > 0.5)[:, None], [0.6, 2.2], [1.2, 0.45])
    assert select(table_of(costs, x=x), 2).members == [0, 1]


def test_noise_in_a_short_race_seldom_gives_a_rule():
    rng = np.random.default_rng(0)
    tables = (table_of(rng.normal(1, 0.1, (30, 3)), x=rng.random(30)) for _ in range(20))
    assert sum(bool(select(table, 3).rule) for table in tables) <= 1


def test_minus_infinity_is_learned_as_the_rule_will_read_it():
    assert Ranks([{}, {"x": -math.inf}, {"x": 1}]).table.ravel().tolist() == [-1, -1, 0]


def test_a_count_too_large_for_a_float_is_infinite():
    assert checked_features({"tours": math.factorial(200)}) == {"tours": math.inf}


def test_a_first_threshold_suits_the_branches_that_grow_below_it():
    misses = []
    for rng in map(np.random.default_rng, range(30)):
        points, optima, sizes = rng.random((100, 2)), rng.random((4, 4)), 10 ** rng.random((100, 1))
        regime = (points > 0.5) @ [1, 2]
        costs = sizes * (1 + 2 * ((optima[regime, None] - optima) ** 2).sum(axis=2))
        costs *= rng.lognormal(0, 0.1, costs.shape)
        ranks = points.argsort(axis=0).argsort(axis=0).astype(np.float32)
        choices = small_tree(4, ranks, costs, np.ones(100)).predict(ranks).argmin(axis=1)
        misses.append((choices != regime).mean())
    assert np.mean(misses) < 0.005
