"""How the policies share restarts."""

from collections import Counter

import numpy as np
import pytest

from dice import Dice, arms
from teacher import InputError, run_multistart
from teacher.multistart.models import MODELS
from teacher.multistart.policies import POLICIES, SCHEDULES, Record, new_policy

EVERY = [(name, model) for name in POLICIES for model in (MODELS if name in SCHEDULES else ["gev"])]
pytestmark = pytest.mark.filterwarnings("error")


def chosen(policy, records, count, model="normal"):
    return Counter(new_policy(policy, model)(records, count, np.random.default_rng(0)))


@pytest.mark.parametrize("policy", sorted({*POLICIES} - {"round-robin", "exponential"}))
@pytest.mark.slow
def test_the_arm_with_the_best_tail_gets_the_most(policy):
    """Each seed can mislead a policy, so the pulls of five are added up."""
    pulls = Counter()
    for seed in range(5):
        settings = {"policy": policy, "model": "kde", "seed": seed, "n_jobs": 1}
        pulls.update(run_multistart(Dice(), 0, restarts=600, **settings).pulls)
    assert pulls["wild"] > pulls["steady"] + pulls["poor"]


@pytest.mark.parametrize(("policy", "model"), EVERY)
@pytest.mark.parametrize(
    "records",
    [
        [Record(50), Record(50)],
        [Record(50, [7.0] * 50), Record(50, [7.0]), Record(1)],
        [Record(10**9, [-1e300, 0, 1, 2, 1e300]), Record(10**9, [1.0, 2.0])],
    ],
    ids=["no solutions", "ties", "huge"],
)
def test_odd_records_give_a_choice(policy, model, records):
    counts = chosen(policy, records, 9, model)
    assert counts.total() == 9 and set(counts) <= set(range(len(records)))


def test_round_robin_evens_out_the_pulls():
    assert chosen("round-robin", [Record(5), Record(1), Record(3)], 9) == {0: 1, 1: 5, 2: 3}


def test_boltzmann_follows_its_formula_and_then_turns_greedy():
    """Only arm 0 can beat the best: with a normal chance of 0.2398, in the half that it solves."""
    records = [Record(4, [0.0, 2.0]), Record(17, [1.0] * 17)]  # 21 pulls: the second step
    for policy, coldness in (("exponential", 2), ("double-exponential", np.e**2), ("faster", 54.6)):
        choose, rng = new_policy(policy, "normal"), np.random.default_rng(0)
        share = np.mean([choose(records, 1, rng) == [0] for _ in range(2000)])
        assert share == pytest.approx(1 / (1 + np.exp(-0.2398 / 2 * coldness)), abs=0.03)
    records[1].pulls = 10**6
    assert chosen("faster", records, 50) == {0: 50}


def test_hedged_is_max_ucb_at_first_and_later_gives_half_to_the_longer_tail():
    early = [Record(4, [9.0] * 4), Record(4, [0.0, 1, 2, 3])]
    assert chosen("hedged", early, 8) == chosen("max-ucb", early, 8)
    late = [Record(100, [9.0] * 100), Record(100, np.linspace(0, 8, 100).tolist())]
    assert chosen("max-ucb", late, 20) == chosen("threshold-ascent", late, 20) == {0: 20}
    assert chosen("hedged", late, 20) == {0: 10, 1: 10}


def test_hedged_gives_an_arm_that_began_badly_ten_pulls():
    records = [Record(100, np.linspace(8, 9, 100).tolist()), Record(4)]
    assert (chosen("max-ucb", records, 20)[1], chosen("hedged", records, 20)[1]) == (0, 6)


def test_a_policy_of_ones_own():
    def run(policy):
        settings = {"arms": arms("steady", "wild"), "restarts": 20, "n_jobs": 1}
        return run_multistart(Dice(), 0, policy=policy, **settings)

    assert run(lambda records, count, rng: [0] * count).pulls == {"steady": 16, "wild": 4}
    assert run(lambda records, count, rng: np.ones(count)).pulls == {"steady": 4, "wild": 16}
    for wrong in (lambda records, count, rng: [2] * count, lambda records, count, rng: None):
        with pytest.raises(InputError, match="arms from 0 to 1"):
            run(wrong)
