"""Splitting subdomains into groups, and noticing one that is not i.i.d."""

import numpy as np
import pytest

from inspected import Groups, Listed, study_of
from teacher import find_groups, learn, load
from teacher.stats.agreement import disagreeing
from teacher.stats.grouping import Sample, confirmed, proposals

PLANTED = [["s0", "s1"], ["s2", "s3"]]


def quickly(problem, budget=600, **settings):
    return learn(problem, budget=budget, n_jobs=1, method="paper", **settings)


def noisy(rng, means, cases=8):
    """A sample for each column of means, each on instances of its own."""
    columns = np.array(means, float).T
    units = np.arange(len(columns) * cases).reshape(-1, cases)
    return [
        Sample(column[:, None] + rng.normal(0, 0.05, (len(column), cases)), own)
        for column, own in zip(columns, units, strict=True)
    ]


def test_two_groups_are_found_from_a_default_study():
    groups = find_groups(study_of(Groups), Groups(), n_jobs=1)
    assert [group["subdomains"] for group in groups.table] == PLANTED
    assert [g["heuristic"]["x"] for g in groups.table] == pytest.approx([0.15, 0.85], abs=0.2)
    assert groups.test["low"] > 0
    assert 0 < groups.runs <= 1001
    assert not groups.mixed


def test_a_split_that_the_stored_runs_support_is_printed(tmp_path):
    quickly(Groups(), budget=8000, path=tmp_path)
    study = load(tmp_path)
    assert [group["subdomains"] for group in find_groups(study).table] == PLANTED
    assert "One heuristic is not enough: 2 groups" in str(study)


@pytest.mark.parametrize("seed", range(4))
def test_one_group_is_left_whole(seed):
    problem = Groups([0.7] * 4)
    study = quickly(problem, seed=seed)
    assert "not enough" not in str(study)
    assert "no evidence" in str(find_groups(study, problem, runs=400, n_jobs=1))


def test_three_groups_are_not_taken_for_two():
    rng = np.random.default_rng(0)
    means = [[2] * 6, [1, 1, 3, 3, 3, 3], [3, 3, 1, 1, 3, 3], [3, 3, 3, 3, 1, 1], [3] * 6]
    assert confirmed(list(proposals(noisy(rng, means))), noisy(rng, means)) == [1, 1, 2, 2, 3, 3]


def test_an_unlucky_pick_is_no_reason_to_split():
    """Two heuristics beat the pick everywhere, and equally."""
    rng, means = np.random.default_rng(0), [[2] * 6, [1] * 6, [1] * 6]
    splits = [confirmed(list(proposals(noisy(rng, means))), noisy(rng, means)) for _ in range(100)]
    assert sum(split is not None for split in splits) <= 2


def test_too_few_fresh_cases_confirm_nothing():
    rng, means = np.random.default_rng(0), [[2, 2], [1, 3], [3, 1]]
    assert confirmed([[1, 2]], noisy(rng, means, cases=2)) is None
    assert confirmed([[1, 2]], noisy(rng, means, cases=4)) == [1, 2]


@pytest.mark.parametrize("seed", range(3))
def test_a_mixed_subdomain_is_named(seed):
    problem = Listed([0.1, 0.9])
    groups = find_groups(quickly(problem, start=[{"x": 0.9}], seed=seed), problem, n_jobs=1)
    assert groups.mixed == ["mixed"]
    assert "Not i.i.d." in str(groups)


def test_stored_runs_can_show_a_mixed_subdomain():
    study = quickly(Listed([0.9, 0.1]), budget=3000, validation=0.3)
    assert study.summary.mixed == ["mixed"]
    assert "Not i.i.d." in str(study)


def test_instances_may_differ_in_how_much_one_wins():
    rng, units = np.random.default_rng(0), np.repeat(np.arange(6), 4)

    def is_mixed(leads):
        costs = 2 + rng.normal(0, 0.1, (2, 24)) + np.outer([0, 1], np.array(leads)[units])
        return bool(disagreeing({"d": Sample(costs * 10.0**units, units)}))

    assert not any(is_mixed([0, 0, 0, 0.2, 0.5, 1]) for _ in range(30))
    assert is_mixed([-0.5, 0, 0, 0.2, 0.5, 1])
