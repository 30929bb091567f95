"""Noticing that subdomains disagree, or the instances of one."""

import numpy as np
import pytest

from inspected import Groups, Listed
from teacher import learn, load
from teacher.stats.agreement import disagreeing
from teacher.stats.comparison import Sample


def quickly(problem, budget=600, **settings):
    return learn(problem, budget=budget, n_jobs=1, method="paper", **settings)


def test_subdomains_that_disagree_are_pointed_to_a_portfolio(tmp_path):
    quickly(Groups(), path=tmp_path)
    assert "portfolio=4" in str(load(tmp_path))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_subdomains_that_agree_are_not(seed):
    assert "portfolio" not in str(quickly(Groups([0.7] * 4), seed=seed))


@pytest.mark.slow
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
