"""Whole studies of formulas."""

from collections import defaultdict
from functools import partial

import numpy as np
import pytest

from planted import Made, run, runs_in
from teacher import Categorical, Formula, Real, Space, Subdomain
from teacher.formula.tree import subtrees
from toys import Dispatcher, random_jobs

both_methods = pytest.mark.parametrize("method", ["guided", "paper"])
A, B = np.random.default_rng(0).uniform(0.5, 3, (2, 80))


def error(formula, target):
    return float(np.abs(formula(a=A, b=B) - target).mean())


def fitting(target, **options):
    space = Space({"f": Formula(["a", "b"], **{"default": "a", **options})})
    return Made(space, lambda h, _: 0.1 + error(h["f"], target), spread=0.01)


class Busy(Dispatcher):
    """It scores the waiting jobs afresh at every step, which gives many inputs to probe with."""

    def subdomains(self):
        return [Subdomain(f"{count} jobs", partial(random_jobs, count)) for count in (20, 24)]

    def solve(self, heuristic, instance, seed):
        waiting, clock, cost = instance, 0.0, 0.0
        while waiting.size:
            job = heuristic["priority"](weight=waiting[0], time=waiting[1]).argmax()
            clock += waiting[1, job]
            cost += waiting[0, job] * clock
            waiting = np.delete(waiting, job, axis=1)
        return cost


@pytest.fixture(scope="module", params=["guided", "paper"])
def dispatch(request):
    return run(Busy(), 300 if request.param == "guided" else 1000, method=request.param)


def test_finds_smiths_rule_in_a_short_form(dispatch):
    assert str(dispatch.pick["priority"]) == "weight / time"
    assert dispatch.verdict == "better"


def test_the_printed_formula_is_the_one_that_was_verified(dispatch):
    text = dispatch.plain()["pick"]["priority"]
    assert text in str(dispatch)
    printed = Dispatcher.space.heuristic({"priority": text})
    problem = Busy()
    makers = {home.name: home.instances for home in problem.subdomains()}
    for step in ("generalize", "validate"):
        own = [r for r in runs_in(dispatch, step) if r.heuristic == printed]
        assert own
        for r in own:
            assert problem.solve(printed, makers[r.subdomain](r.instance), r.seed) == r.value


def test_no_two_formulas_of_the_search_rank_alike(dispatch):
    weight, time = np.mgrid[1:20, 1:20].reshape(2, -1).astype(float)
    spellings = defaultdict(set)
    for r in runs_in(dispatch, "evolve"):
        scores = r.heuristic["priority"](weight=weight, time=time)
        spellings[np.unique(scores, return_inverse=True)[1].tobytes()].add(r.heuristic)
    assert len(spellings) > 50
    assert max(map(len, spellings.values())) == 1


@both_methods
def test_starts_that_spell_one_formula_are_run_once(method):
    texts = ["a * b", "b * a", "a * b + 0", "a + a - a"]
    study = run(fitting(A * B), 100, method=method, start=[{"f": text} for text in texts])
    tried = {str(r.heuristic["f"]) for r in study.runs}
    assert tried & set(texts) == {"a * b"}
    assert error(study.pick["f"], A * B) == 0


def test_tunes_a_constant():
    study = run(fitting(2.7 * A, default="1.5 * a", operators=["*"], max_size=3), 150)
    assert error(study.pick["f"], 2.7 * A) < 0.1


@both_methods
@pytest.mark.parametrize(("max_size", "default"), [(1, "a"), (3, "a * b + a / b + a * a + 0.01")])
@pytest.mark.slow
def test_no_learned_formula_passes_the_size_limit(method, max_size, default):
    problem = fitting(A * B + A / B + A * A, default=default, max_size=max_size)
    study = run(problem, 100, method=method)
    learned = {r.heuristic for r in study.runs} - {study.baseline}
    assert max(heuristic["f"].size for heuristic in learned) == max_size


@both_methods
@pytest.mark.slow
def test_breeds_with_the_given_operators_alone(method):
    operators = ["+", "hyp(x, y) = sqrt(x*x + y*y)"]
    problem = fitting(np.hypot(A, B), operators=operators)
    studies = [run(problem, 200, method=method, seed=seed) for seed in range(3)]
    trees = [r.heuristic["f"].tree for study in studies for r in runs_in(study, "evolve")]
    used = {node[0] for tree in trees for _, node in subtrees(tree) if isinstance(node, tuple)}
    assert used == {"+", "hyp"}
    # About one such study in ten ends in a local optimum.
    assert np.median([error(study.pick["f"], np.hypot(A, B)) for study in studies]) < 0.2


@both_methods
def test_every_operator_can_be_bred_and_printed(method):
    operators = "+ - * / neg min max abs sqrt log exp < > <= >= == != if".split()  # noqa: SIM905
    problem = fitting(np.where(A > B, A, np.log(B)), operators=operators, bounds=(-50, 50))
    study = run(problem, 100, method=method)
    assert study.summary.statuses == {"finished": len(study.runs)}
    for heuristic in study.pool.values():
        assert problem.space.heuristic(heuristic.plain()) == heuristic


@pytest.mark.slow
def test_parameters_and_several_formulas_are_learned_together():
    space = Space(
        {
            "f": Formula(["a", "b"], default="a"),
            "x": Real(0, 1, default=0.1),
            "g": Formula(["a", "b"], default="a"),
        }
    )

    def cost(h, _):
        return 0.1 + error(h["f"], A + B) + error(h["g"], B) + 3 * abs(h["x"] - 0.7)

    pick = run(Made(space, cost), 600).pick
    assert error(pick["f"], A + B) < 0.2
    assert error(pick["g"], B) < 0.2
    assert pick["x"] == pytest.approx(0.7, abs=0.1)


@both_methods
@pytest.mark.slow
def test_a_formula_that_the_baseline_switches_off(method):
    formula = Formula(["a", "b"], default="a")
    space = Space(
        {"on": Categorical([False, True], default=False), "f": formula},
        conditions={"f": "on == True"},
    )
    study = run(
        Made(space, lambda h, _: 0.1 + error(h["f"], A + B) if h["on"] else 1), 800, method=method
    )
    assert all(("f" in r.heuristic) == r.heuristic["on"] for r in study.runs)
    assert error(study.pick["f"], A + B) < 0.5


@pytest.mark.slow
def test_a_choice_is_learned_through_choose_with_inputs_from_better_rules_too():
    class Choosing(Busy):
        operators = ["+", "-", "*", "/", "rank", "spread", "mean(a, b) = (a + b) / 2"]
        gene = Formula(["rank", "time"], default="rank", operators=operators, use="choice")
        space, heuristics = Space({"priority": gene}), {}

        def solve(self, heuristic, instance, seed):
            waiting, clock, cost = instance.T.tolist(), 0.0, 0.0
            while waiting:
                weight, time = waiting.pop(heuristic["priority"].choose(waiting))
                clock += time
                cost += weight * clock
            return cost

    study = run(Choosing(), 300)
    assert str(study.pick["priority"]) == "rank / time"
    assert len(study.history.samples) > len(runs_in(study, "survey"))


@pytest.mark.slow
def test_every_generation_meets_both_subdomains_though_one_has_more_at_stake():
    class Uneven(Busy):
        def solve(self, heuristic, instance, seed):
            return super().solve(heuristic, instance, seed) + 1e5 * (instance.shape[1] == 20)

    batches = [b for b in run(Uneven(), 120).history.batches if b.step == "evolve"]
    assert len(batches) > 3
    assert all({block.subdomain for block in b.blocks} == {0, 1} for b in batches[:-1])
