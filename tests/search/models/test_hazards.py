"""Finding where disasters happen, on planted points."""

from types import SimpleNamespace

import numpy as np
import pytest

from teacher.search.models.hazards import hazardous_regions, losses_in, rate_near, region_of
from teacher.search.models.scores import Heat


def planted(rate_at, count=1500, seed=0):
    rng = np.random.default_rng(seed)
    points = rng.random((count, 4))
    return points, np.ones(count), 1.0 * (rng.random(count) < rate_at(points))


def test_a_region_covers_a_rare_hazard_with_a_margin():
    samples = (planted(lambda points: 0.05 * (points[:, 2] < 0.4), seed=n) for n in range(9))
    regions = [hazardous_regions(*sample)[0] for sample in samples]
    assert {(region.column, region.sign) for region in regions} == {(2, -1)}
    assert 0.4 < np.median([-region.threshold for region in regions]) < 0.44
    assert list(region_of(np.array([[0.5, 0.5, 0.1, 0.5], [0.5] * 4]), regions[:1])) == [0, 1]


def test_disasters_that_happen_anywhere_make_no_region():
    found = [hazardous_regions(*planted(lambda _: 0.03, seed=seed)) for seed in range(20)]
    assert sum(map(bool, found)) <= 2


def test_a_point_is_as_risky_as_its_neighbours_unless_it_has_shown_otherwise():
    points, runs, disasters = planted(lambda _: 0.05)
    runs[0], disasters[0] = 10, 0
    assert rate_near(points, runs, disasters, 0) == pytest.approx(0.05, rel=0.4)
    runs[0] = 1000
    assert rate_near(points, runs, disasters, 0) < 0.002


def test_a_cliff_far_away_is_no_risk():
    points, runs, disasters = planted(lambda points: 1.0 * (points[:, 0] > 0.7), count=400)
    assert rate_near(points, runs, disasters, int(points[:, 0].argmin())) < 1e-4


def test_a_strangers_timeout_says_nothing_of_how_a_capped_run_would_have_ended():
    cost, severity = np.array([[1.0], [1], [3], [1000]]), np.array([[0], [0], [1], [1]])
    cap = np.array([[np.inf], [np.inf], [3], [np.inf]])
    heats = [Heat(0, [0, 1, 2, 3], [0], cost, severity, cap, cost)]
    setup = SimpleNamespace(cutoff=100, penalty=10)
    guess = np.sqrt(3 * 1000)
    assert losses_in(heats, setup).loss[2] == pytest.approx((guess + 1000) / 2 - 1)
    assert losses_in(heats, setup, strangers=[3]).loss[2] == pytest.approx(guess - 1)
