"""What the printed study tells its user to do."""

import pytest

from inspected import Groups, study_of
from teacher import Categorical, InputError, Space, Study, Subdomain, export, learn
from teacher.cli.problems import find_heuristic, find_source
from teacher.stats.bounds import Bound
from teacher.storage.records import BASELINE, Conclusion
from toys import Planted


@pytest.fixture
def study():
    """A copy that a test may change."""
    found = Study(study_of(Planted, 300).database)
    assert found.verdict == "better"
    return found


def verdict_line(study, *conclusion, **details):
    if conclusion:
        study.summary.conclusion = Conclusion(study.summary.pick, BASELINE, *conclusion, **details)
    return str(study).splitlines()[-1]


def test_a_gain_is_stated_once_and_plainly(study):
    line = verdict_line(study)
    assert study.scale.gain(study.summary.test, "95% interval: ") in line
    assert line.endswith("Use the pick.") and "+" not in str(study)


@pytest.mark.parametrize(
    ("verdict", "reason", "words"),
    [
        ("worse", "loss", "loses to the baseline"),
        ("worse", "harm", "badly worse in small"),
        ("worse", "bound_broken", "breaks a bound"),
        ("worse", "rejected", "ruled the pick out"),
        ("inconclusive", "baseline", "Nothing was found"),
        ("inconclusive", "too_few", "too few to tell"),
        ("inconclusive", "noise", "not shown to beat"),
        ("inconclusive", "small_gain", "by the 5% that matters"),
        ("inconclusive", "suspect", "much worse in small"),
        ("inconclusive", "failures", "no result more often"),
        ("inconclusive", "risk", "add about 80%"),
        ("inconclusive", "bound_unshown", "not shown to keep every bound"),
    ],
)
def test_every_reason_is_given_with_what_to_use(study, verdict, reason, words):
    study.setup.min_gain = 0.05
    line = verdict_line(study, verdict, reason, ["small"], 0.8)
    assert line.startswith(f"Verdict: {verdict}.")
    assert words in line and "Keep the baseline." in line
    assert "Keep the baseline." in " ".join(export(study, "c", heuristic="pick").split())


def test_an_earlier_best_is_shown_beside_the_pick(study):
    summary = study.summary
    earlier = next(c for c in summary.pool if c not in (BASELINE, summary.pick))
    summary.conclusion = Conclusion(summary.pick, earlier, "better", "earlier_best")
    summary.best_test = {"gain": 1, "pairs": 7, "ratio": 0.1, "ratio_low": 0.1, "ratio_high": 0.1}
    assert f"h{earlier}, beats the baseline on 7 fresh cases: 10 times less." in verdict_line(study)
    assert f"Use h{earlier}." in verdict_line(study) and f"h{earlier} (best)" in str(study)


def test_a_pick_that_alone_keeps_a_bound_is_to_be_used_though_it_loses(study):
    study.setup.bounds = [Bound("moves", "at_most", 0.5)]
    study.summary.conclusion.verdict, study.summary.conclusion.reason = "worse", "loss"
    assert "Use the pick all the same" in verdict_line(study)


@pytest.mark.parametrize(
    ("limits", "needed", "words"),
    [
        ((300, None, None), {"runs": 150}, "extend the study to budget=450."),
        ((None, 60, None), {"runs": 150}, "extend the study to seconds=90."),
        ((None, None, 8000), {"runs": 150}, "extend the study to effort=12000."),
        ((300, None, None), {"instances": 12}, "About 12 more instances"),
    ],
)
def test_what_would_settle_it_is_in_the_studys_own_limit(study, limits, needed, words):
    this, summary = study.progress.round, study.summary
    this.budget, this.seconds, this.effort = limits
    summary.runs, summary.seconds, summary.effort = 300, 60, 8000
    assert words in verdict_line(study, "inconclusive", "noise", needed=needed)


def test_the_scope_names_the_subdomains_and_changed_genes_stand_apart():
    class Few(Groups):
        space = Space({"x": Groups.space["x"], "y": Categorical([1, 9], default=1)})

        def solve(self, heuristic, instance, seed):
            return heuristic["y"] * super().solve(heuristic, instance, seed)

        def subdomains(self):
            return [Subdomain("few", [(0.8, size) for size in (1, 2, 3)])]

    study = learn(Few(), budget=300, n_jobs=1)
    assert "these instances only: in few, the test used new seeds" in verdict_line(study)
    assert study.pick["y"] == study.baseline["y"]
    assert "\nx " in str(study) and "\ny " not in str(study) and "Unchanged: y = " in str(study)


def test_a_wide_study_says_how_to_repeat_it_if_it_can_be(study):
    assert "width" not in str(study)
    study.setup.width = 16
    assert "planned for 16 workers; width=16 repeats it" in str(study)
    study.setup.is_timed = True
    assert "width" not in str(study)


def test_every_printed_name_gives_its_heuristic(study):
    last = max(study.candidates)
    named = {"best": study.best, f"h{last}": study.candidates[last].heuristic}
    named |= {"optimum": Planted.space.heuristic(Planted.optimum)}
    for name, heuristic in (named | study.pool | study.specialists).items():
        assert study.heuristic(name) == heuristic


@pytest.mark.parametrize("name", ["h99999", 99999, -1, "pik", "", None, ["pick"]])
def test_an_unknown_name_is_refused(study, name):
    with pytest.raises(InputError, match="unknown heuristic"):
        study.heuristic(name)


def test_using_a_study_gives_its_verdict(study, tmp_path, caplog):
    study.save(tmp_path)
    assert find_heuristic(Planted(), find_source(Planted(), str(tmp_path)), ()) == study.best
    assert verdict_line(study) in caplog.text
