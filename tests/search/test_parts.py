"""The guided method's parts, on planted tables and with models that know the truth."""

import numpy as np
import pytest

from planted import LINE, SQUARE, Made, bowl, named, run, runs_in
from teacher import Block, Genetic, Guided, InputError, Learner, Method, Posterior, Real, Space
from teacher.outcome import Result
from teacher.search import racing
from teacher.search.capping import with_caps
from teacher.search.catalogue import Catalogue
from teacher.search.guided import race
from teacher.search.guided.centres import centres
from teacher.search.guided.finalists import minimal
from teacher.search.guided.surrogate import Surrogate
from teacher.search.models.scores import gather, standard_scores
from teacher.search.proposers.proposer import Parents
from teacher.search.view import View
from teacher.storage.records import Batch, Candidate, State


class Known(Posterior):
    """A model that is told the truth, with a doubt for each point."""

    def __init__(self, truth, doubt=lambda points: 0.0):
        self.truth, self.doubt = truth, doubt

    def fit(self, observations, state):
        return self

    def mean(self, points, mix):
        return self.truth(points).astype(float)

    def sample(self, points, mix, count, rng):
        return self.truth(points) + self.doubt(points) * rng.normal(size=(count, len(points)))


def planted(costs, step="generalize", space=LINE, **settings):
    """A view of one block. Row n is the candidate with all genes at n / 10; NaN is a failure."""
    ledger = Learner(Made(space, homes=[named("a")], **settings), budget=1000)._engine.ledger
    history, cases = ledger.history, list(range(len(costs[0])))
    for row in range(1, len(costs)):
        values = dict.fromkeys(space, row / 10 + 0.1)
        history.candidates.append(Candidate(space.heuristic(values), "random"))
    history.batches.append(Batch(0, 0, step, 0, [Block(0, list(range(len(costs))), cases)]))
    for (row, case), cost in np.ndenumerate(np.array(costs, float)):
        result = Result("failed", None) if np.isnan(cost) else Result("finished", cost)
        history.add(row, 0, case, result)
    ledger.progress.round.step, ledger.progress.round.stage = step, 1
    ledger.progress.learning_cases_used = [len(cases)]
    return View(Catalogue(history), ledger.progress, [], 1000, 1)


def noisy(*means, cases=30):
    return np.array(means)[:, None] + np.random.default_rng(0).normal(0, 0.3, (len(means), cases))


def flat(view):
    return Surrogate(view, Known(lambda points: 0 * points[:, 0]), State())


def test_the_race_drops_the_beaten_and_keeps_the_level_and_the_baseline():
    view = planted(noisy(5, 3, 3.01, 4, 4.5))
    field = list(range(5))
    leader = race.leader(flat(view), field)
    assert leader in (1, 2)
    assert set(race.survivors(flat(view), State(leader, field), field, runs=5000)) == {0, 1, 2}


def test_the_model_parts_only_those_that_are_level():
    view = planted(noisy(5, 3, 3.01, 4))
    assert race.leader(Surrogate(view, Known(lambda p: -p[:, 0]), State()), [0, 1, 2, 3]) == 2
    assert race.leader(Surrogate(view, Known(lambda p: p[:, 0]), State()), [0, 1, 2, 3]) == 1


def test_a_finalist_that_fails_or_trails_is_out():
    costs = noisy(5, 1, 6, 4)
    costs[1, 7] = np.nan
    assert race.standings(flat(planted(costs)), [0, 1, 2, 3], [0, 1, 2, 3]) == [0, 3]


def test_a_field_without_the_baseline_loses_no_finalist_unexamined():
    view = planted(noisy(1, 3, 5, 5))
    assert race.leader(flat(view), [1, 2, 3]) == 1
    assert race.survivors(flat(view), State(1, [0, 1, 2, 3]), [1, 2, 3], runs=5000) == [0, 1]


@pytest.mark.parametrize(("cases", "is_decided"), [(30, False), (120, True)])
def test_a_race_is_decided_only_on_enough_cases(cases, is_decided):
    assert racing.is_decided(planted(noisy(5, 3, 4, cases=cases)), [0, 1, 2], 1) == is_decided


def test_thompson_sampling_takes_the_best_and_gives_the_doubtful_their_chance():
    view, rng = planted(noisy(5, 5), "evolve"), np.random.default_rng(0)
    options = [LINE.heuristic({"x": x}) for x in (0.9, 0.1, 0.5, 0.2)]
    sure = Surrogate(view, Known(lambda p: p[:, 0]), State())
    assert sure.most_promising(options, 3, 1.0, rng) == [1, 3, 2]
    unsure = Surrogate(view, Known(lambda p: p[:, 0], lambda p: 2.0 * (p[:, 0] > 0.8)), State())
    firsts = [unsure.most_promising(options, 1, 1.0, rng)[0] for _ in range(300)]
    assert set(firsts) == {0, 1} and 0.28 < firsts.count(0) / 300 < 0.5


def test_scores_rise_with_cost_whatever_its_scale():
    view = planted(noisy(4, 2, 8, 3, cases=1), "evolve")
    (heat,) = gather(view.history, view.history.latest_blocks(), 100)
    scores = standard_scores([heat]).score
    assert list(scores.argsort()) == [1, 3, 0, 2]
    assert standard_scores([heat._replace(cost=heat.cost * 1e300)]).score == pytest.approx(scores)


def test_a_centre_lies_between_the_good_candidates():
    view = planted(noisy(*[5] * 9), "evolve")
    surrogate = Surrogate(view, Known(lambda p: 9.0 * (abs(p[:, 0] - 0.65) > 0.1)), State())
    (centre,) = centres(surrogate, surrogate.known_scores(), [5])
    assert centre.heuristic["x"] == pytest.approx(0.65, abs=0.01)


def test_what_does_not_help_is_reset():
    view = planted(noisy(5, 5, 5, 5, 5), "evolve", SQUARE)
    surrogate = Surrogate(view, Known(lambda p: -p[:, 0]), State())
    assert minimal(surrogate, view.candidates[4]).heuristic == {
        "x": 0.5,
        "y": 0.9,
    }


def test_a_huge_gain_does_not_pay_for_a_reset_that_the_model_minds():
    view = planted(noisy(5, 5, 5, 5, 5), "evolve", SQUARE)
    surrogate = Surrogate(
        view, Known(lambda p: 15 * (p[:, 0] < 0.2) + 1.5 * (p[:, 1] > 0.8)), State()
    )
    assert minimal(surrogate, view.candidates[4]).heuristic == {"x": 0.5, "y": 0.5}


@pytest.mark.slow
def test_a_pick_changes_only_what_matters():
    space = Space({**SQUARE, **{f"idle{n}": Real(0, 1, default=0.5) for n in range(8)}})
    study = run(Made(space), 400)
    changed = {name for name in space if study.pick[name] != study.baseline[name]}
    assert {"x", "y"} <= changed and len(changed) <= 4


def test_only_newcomers_are_capped_and_above_the_leaders_long_runs():
    view = planted([[1, 2, 4, 4, 4], [9] * 5], "evolve")
    view.setup.cutoff, view.setup.capping = 100, 2
    new = view.enter(Candidate(LINE.heuristic({"x": 0.77}), "random"))
    assert with_caps(view, Block(0, [0, 1, new], [9])).caps == [None, None, 2 * 4 * (1 + 4 / 25)]


def test_offspring_take_after_the_better_parents():
    parents = Parents(planted(noisy(*[5] * 9), "evolve"), list(range(9)))
    children = Genetic(random_share=0).propose(parents, 400, np.random.default_rng(0))
    assert np.mean([number for child in children for number in child.parents]) < 3.2


def test_the_population_closes_in_on_the_optimum():
    study = run(Made(), 300)
    tried = [bowl(r.heuristic) for r in runs_in(study, "evolve")]
    assert np.median(tried[-60:]) < 1.03 < 1.1 < np.median(tried[:30])


def test_a_view_gives_out_numbers_without_changing_the_study():
    view = planted(noisy(5, 4))
    assert view.enter(Candidate(LINE.heuristic({"x": 0.77}), "random")) == 2
    assert view.enter(Candidate(LINE.default, "random")) == 0
    assert len(view.history.candidates) == 2 and len(view.catalogue.ids) == 2


class Needle:
    def propose(self, parents, count, rng):
        return [{"x": 0.31234}, {"x": 0.999}]


def test_a_users_proposer_is_tried_and_recorded():
    space = Space(dict(LINE), forbidden=["x > 0.99"])
    problem = Made(space, lambda h, _: 0.1 if h["x"] == 0.31234 else 1)
    study = run(problem, 200, method=Guided(proposers=[Genetic(), Needle()]))
    assert study.best == {"x": 0.31234}
    assert study.setup.method["proposers"][1] == {"name": "needle"} and study.setup.version


def test_a_users_method_decides_the_first_three_steps():
    class Guess(Method):
        def step(self, view, state, runs, rng):
            state.pick = view.enter(Candidate(SQUARE.heuristic({"x": 0.7, "y": 0.3}), "guess"))
            state.pool = [0, state.pick]
            return [], state

    study = run(Made(), method=Guess())
    assert (study.best, study.verdict) == ({"x": 0.7, "y": 0.3}, "better")


@pytest.mark.parametrize(
    "settings",
    [{"race_share": 2}, {"generations": 0}, {"model": "forest"}, {"proposers": [Needle]}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Guided(**settings)
