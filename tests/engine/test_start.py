"""Beginning with an earlier study."""

import numpy as np
import pytest

from planted import LINE, SQUARE, Made, bowl, run, runs_in
from teacher import InputError, Real, Space, Subdomain


@pytest.fixture(scope="module")
def earlier():
    return run(Made(homes=[Subdomain("a", [1.0 + n for n in range(30)])]), 250)


def test_what_still_fits_is_carried_over_and_the_rest_is_named(earlier, caplog):
    study = run(Made(LINE, lambda h, _: 1 + h["x"]), 40, start=earlier)
    assert {"x": earlier.pick["x"]} in study.setup.start
    assert "y, which the space lacks" in caplog.text
    narrow = Space({"x": Real(0, 0.2, default=0.1), "y": SQUARE["y"]})
    assert {"x": 0.1, "y": earlier.pick["y"]} in run(Made(narrow), 40, start=earlier).setup.start
    assert "values of x that no longer fit" in caplog.text


def test_its_runs_guide_the_search_with_a_new_parameter(earlier):
    space = Space({**SQUARE, "z": Real(0, 1, default=0.5)})
    study = run(Made(space), 60, start=earlier)
    assert len(study.runs) <= 60
    assert np.median([bowl(r.heuristic) for r in runs_in(study, "evolve") if r.batch]) < 1.03
    assert sum(len(block.candidates) for block in study.history.latest_blocks()) > 150


def test_its_learned_instances_are_not_held_back_as_fresh(earlier):
    homes = [Subdomain("b", [1.0 + n for n in range(60)])]
    study = run(Made(homes=homes), 100, seed=5, start=earlier)
    learned = {r.instance[1:] for r in earlier.runs if r.step != "validate"}
    assert not learned & {r.instance[1:] for r in runs_in(study, "validate")}
    assert study.scope == "new instances"


def test_a_slip_in_a_heuristics_name_is_not_taken_for_a_folder():
    problem = Made()
    problem.heuristics = {"textbook": {"x": 0.5}}
    with pytest.raises(InputError, match="did you mean 'textbook'"):
        run(problem, 40, start="texbook")
