"""The default model against finite differences and the textbook's formulas."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import truncnorm

from teacher import GaussianProcess
from teacher.search.models.gaussian_process import FittedProcess, prior_logs
from teacher.search.models.model import Observations, Posterior
from teacher.search.models.scores import Scores

GENES = np.array([0, 1, 1, 2])  # the second gene has two columns
LOGS = np.log([1.2, 0.2, 0.05, 0.3, 0.25, 0.5, 0.8, 2.0])
MIX = np.array([0.7, 0.3])


def observed(count=40, pending=(), censored=()):
    rng = np.random.default_rng(0)
    points = rng.random((count, 4))
    points[-1] = points[0]  # one heuristic twice, for the nugget
    heat = np.arange(count) // 8
    score = np.sin(5 * points[:, 0]) + 0.3 * heat + rng.normal(0, 0.2, count)
    runs, is_censored = 1 + heat % 2, np.isin(np.arange(count), censored)
    scores = Scores(np.arange(count), heat % 2, heat, runs, score, is_censored, np.ones(count))
    pending, columns = np.reshape(pending, (-1, 4)), np.tile(range(4), (2, 1))
    return Observations([], scores, points, GENES, pending, points[0], columns)


def kernel(left, right, overlap):
    shared, own, nugget, _, _, *lengths = np.exp(LOGS)
    distance = cdist(left / np.array(lengths)[GENES], right / np.array(lengths)[GENES])
    return (shared + own * overlap) * (1 + distance) * np.exp(-distance) + nugget * (distance == 0)


def covariance_of(seen):
    scores = seen.scores
    same = scores.subdomain[:, None] == scores.subdomain
    blocks = scores.heat[:, None] == scores.heat
    noise, luck, *lengths = np.exp(LOGS[3:])
    far = 2.5 * cdist(*[seen.points / np.array(lengths)[GENES]] * 2)
    by_run = noise * np.eye(len(far)) + luck * blocks * (1 + far) * np.exp(-far)
    return kernel(seen.points, seen.points, same) + blocks + by_run / scores.runs


def textbook(seen, points, values=None):
    link = kernel(points, seen.points, MIX[seen.scores.subdomain])
    gain = link @ np.linalg.inv(covariance_of(seen))
    mean = 1 + gain @ ((seen.scores.score if values is None else values) - 1)
    return mean, kernel(points, points, MIX @ MIX) - gain @ link.T


def fitted(seen):
    return FittedProcess(GaussianProcess(prior_mean=1), seen, LOGS)


@pytest.fixture
def points():
    return np.vstack([np.random.default_rng(1).random((4, 4)), observed().points[:1]])


@pytest.mark.parametrize("index", range(len(LOGS)))
def test_the_gradient_agrees_with_finite_differences(index):
    seen, step = observed(), 0.02 * np.eye(len(LOGS))[index]

    def at(logs):
        return GaussianProcess().negative_log_posterior(logs, seen.points, GENES, seen.scores)

    slope = (at(LOGS + step)[0] - at(LOGS - step)[0]) / 0.04
    assert at(LOGS)[1][index] == pytest.approx(slope, rel=0.02, abs=1e-3)


def test_the_posterior_is_the_textbooks(points):
    mean, covariance = textbook(observed(), points)
    own_mean, root = fitted(observed()).belief(points, MIX)
    assert own_mean == pytest.approx(mean, abs=2e-3)
    assert fitted(observed()).mean(points, MIX) == pytest.approx(mean, abs=2e-3)
    assert root @ root.T == pytest.approx(covariance, abs=2e-3)


def test_draws_have_the_posteriors_mean_and_covariance(points):
    mean, covariance = textbook(observed(), points)
    draws = fitted(observed()).sample(points, MIX, 20_000, np.random.default_rng(0))
    assert draws.mean(axis=0) == pytest.approx(mean, abs=0.02)
    assert np.cov(draws.T) == pytest.approx(covariance, abs=0.02)


def test_pending_runs_lower_the_doubt_where_they_are_and_leave_the_mean(points):
    mean, covariance = textbook(observed(), points)
    own_mean, root = fitted(observed(pending=[points[0]] * 3)).belief(points, MIX)
    with_first = covariance[:, :1]
    left = covariance - with_first @ with_first.T / (covariance[0, 0] + np.exp(LOGS[3:5]).sum() / 3)
    assert own_mean == pytest.approx(mean, abs=2e-3)
    assert root @ root.T == pytest.approx(left, abs=2e-3)


def test_a_censored_score_counts_as_its_expectation_above_the_bound(points):
    seen = observed(censored=[0])
    covariance, values = covariance_of(seen), seen.scores.score.copy()
    gain = np.linalg.solve(covariance[1:, 1:], covariance[0, 1:])
    mean, spread = 1 + gain @ (values[1:] - 1), (covariance[0, 0] - gain @ covariance[0, 1:]) ** 0.5
    values[0] = truncnorm.mean((values[0] - mean) / spread, np.inf, mean, spread)
    assert fitted(seen).mean(points, MIX) == pytest.approx(
        textbook(seen, points, values)[0], abs=2e-3
    )
    assert values[0] > seen.scores.score[0] + 0.1


def test_fitting_finds_the_gene_that_matters():
    state = None
    for _ in range(3):
        state = GaussianProcess().fit(observed(160), state).state
    first, *others = np.array(state[1])[5:] - prior_logs(3)[5:]
    assert first < min(others) - 0.5


@pytest.mark.parametrize("is_smooth", [True, False])
def test_fitting_tells_each_cases_own_taste_from_noise(is_smooth):
    rng, heat = np.random.default_rng(0), np.arange(200) // 20
    seen = observed(200)
    tastes = np.sin(4 * seen.points[:, 0] + 7 * rng.random(10)[heat])
    score = tastes if is_smooth else rng.normal(0, 0.7, 200)
    scores = seen.scores._replace(heat=heat, subdomain=0 * heat, runs=1 + 0 * heat, score=score)
    state = None
    for _ in range(4):
        state = GaussianProcess().fit(seen._replace(scores=scores), state).state
    noise, luck = state[1][3:5]
    assert (luck > noise) == is_smooth


def with_aspects():
    """Each subdomain has its own two columns of the second gene, which is now the last."""
    seen, rng = observed(), np.random.default_rng(2)
    columns = np.array([[0, 1, 2, 3], [0, 1, 4, 5]])
    genes, points = np.array([0, 1, 2, 2, 2, 2]), rng.random((40, 6))
    return seen._replace(points=points, genes=genes, columns=columns, pending=points[:0])


def test_a_subdomain_goes_by_its_own_columns():
    process, points = fitted(with_aspects()), np.random.default_rng(3).random((4, 6))
    moved = points + np.array([0, 0, 0, 0, 0.3, 0.3])
    first, second = np.eye(2)
    assert (process.mean(moved, first) == process.mean(points, first)).all()
    assert (process.mean(moved, second) != process.mean(points, second)).all()
    mixed = MIX @ [process.mean(points, home) for home in (first, second)]
    assert process.mean(points, MIX) == pytest.approx(mixed, abs=1e-4)


def test_the_belief_in_a_mix_of_aspects_is_that_of_their_weighted_sum():
    seen, points = with_aspects(), np.random.default_rng(3).random((4, 6))
    own = np.take_along_axis(seen.points, seen.columns[seen.scores.subdomain], 1)
    shared, local, nugget, noise, luck, *lengths = np.exp(LOGS)
    both = np.vstack([own, *(points[:, columns] for columns in seen.columns)])
    homes, heat = np.append(seen.scores.subdomain, np.repeat([0, 1], 4)), seen.scores.heat
    far = cdist(*[both / np.array(lengths)[[0, 1, 2, 2]]] * 2)
    prior = (shared + local * (homes[:, None] == homes)) * (1 + far) * np.exp(-far)
    prior += nugget * (far == 0)
    blocks, near = heat[:, None] == heat, 2.5 * far[:40, :40]
    by_run = noise * np.eye(40) + luck * blocks * (1 + near) * np.exp(-near)
    of_runs = prior[:40, :40] + blocks + by_run / seen.scores.runs
    left = prior[40:, 40:] - prior[40:, :40] @ np.linalg.solve(of_runs, prior[:40, 40:])
    weights = np.kron(MIX, np.eye(4))
    _, root = fitted(seen).belief(points, MIX)
    assert root @ root.T == pytest.approx(weights @ left @ weights.T, abs=2e-3)


@pytest.mark.parametrize("seen", [observed(), with_aspects()])
def test_the_slope_is_the_difference_quotient(seen):
    process, point = fitted(seen), np.full(len(seen.genes), 0.4)
    assert process.slope(point, MIX) == pytest.approx(
        Posterior.slope(process, point, MIX), abs=0.06
    )
    assert abs(process.slope(point, MIX)).max() > 0.3
