import gzip
import json
import os
import signal
import subprocess
import sys
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teacher import InputError, Subdomain, learn, run_multistart
from teacher_problems.scip_branching import (
    VARIABLES,
    Instance,
    ScipBranching,
    generators,
    install,
    practice,
)

scip = pytest.importorskip("pyscipopt", reason='needs the extra "scip"')

from teacher_problems.scip_branching import rule, scoring, solving  # noqa: E402

PROBLEM = ScipBranching()
EVERYTHING = " + ".join(VARIABLES)
SMALL = {
    "set cover": generators.set_cover(200, 150, seed=3),
    "auction": generators.auction(25, 100, seed=1),
    "facilities": generators.facility_location(12, 12, seed=1),
    "independent set": generators.independent_set(70, 7, seed=1),
}
AUCTION = Instance(SMALL["auction"], settings="tree")
LP = "Maximize\n obj: 5 x + 4 y\nSubject To\n a: 6 x + 4 y <= 24\n b: x + 2 y <= 6\n"
LP += "General\n x y\nEnd\n"
MPS = """NAME          small
ROWS
 N  obj
 L  a
 L  b
COLUMNS
    MARKER    'MARKER'  'INTORG'
    x         obj  -5   a  6
    x         b    1
    y         obj  -4   a  4
    y         b    2
    MARKER    'MARKER'  'INTEND'
RHS
    rhs       a    24   b  6
BOUNDS
 UP bound     x    10
 UP bound     y    10
ENDATA
"""
WITH_A_FREE_ROW = MPS.replace(" L  a", " N  free\n L  a").replace("b    1", "b    1   free 3")


def solved(score, instance, seed=0):
    return PROBLEM.solve(PROBLEM.space.heuristic({"score": score}), instance, seed)


def plain_scip(instance, seed=0):
    with solving.opened(instance, seed) as model:
        model.optimize()
        return solving.effort(model, instance.settings) | {"value": model.getObjVal()}


def knapsacks(seed, size=7):
    """A model in general integers, built as a user would, and its numbers."""
    rng = np.random.default_rng(seed)
    profit, weight = rng.integers(10, 60, size), rng.integers(5, 40, (3, size))
    model = scip.Model()
    model.hideOutput()
    for switch in (model.setPresolve, model.setSeparating, model.setHeuristics):
        switch(scip.SCIP_PARAMSETTING.OFF)
    amounts = [model.addVar(vtype="I", ub=2) for _ in profit]
    for row in weight.tolist():
        model.addCons(scip.quicksum(w * x for w, x in zip(row, amounts, strict=True)) <= sum(row))
    model.setObjective(
        sum(p * x for p, x in zip(profit.tolist(), amounts, strict=True)), "maximize"
    )
    return model, profit, weight


@pytest.mark.parametrize("family", SMALL)
@pytest.mark.slow
def test_every_rule_finds_the_optimum_of_plain_scip(family):
    optimum = plain_scip(Instance(SMALL[family]))["value"]
    for score in [EVERYTHING, "-crowding", *(h["score"] for h in PROBLEM.heuristics.values())]:
        outcome = solved(score, Instance(SMALL[family], settings="tree"))
        assert (outcome.status, outcome.value["value"]) == ("finished", pytest.approx(optimum))
        assert outcome.value["nodes"] > 1


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(VARIABLES), st.sampled_from("+-"))
def test_an_installed_rule_agrees_with_brute_force(seed, variable, sign):
    model, profit, weight = knapsacks(seed)
    install(model, f"fraction {sign} 9 * {variable}")
    model.optimize()
    amounts = np.array(list(product(range(3), repeat=len(profit))))
    fits = (amounts @ weight.T <= weight.sum(axis=1)).all(axis=1)
    assert model.getObjVal() == pytest.approx((amounts[fits] @ profit).max())


@pytest.mark.parametrize(
    "instance", [AUCTION, Instance(generators.independent_set(60, 12, seed=1))]
)
@pytest.mark.slow
def test_the_baseline_is_scip_untouched(instance):
    measures = PROBLEM.solve(PROBLEM.space.default, instance, 5).value
    assert measures == plain_scip(instance, 5)
    assert measures["strong_iterations"] > 0


def test_the_formula_steers_and_a_run_repeats():
    good, bad = solved("balance * objective", AUCTION), solved("-balance * objective", AUCTION)
    assert 2 * good.value["nodes"] < bad.value["nodes"]
    assert good.value["strong_iterations"] == 0
    assert solved("balance * objective", AUCTION) == good


def test_a_formula_can_leave_the_top_of_the_tree_to_scip():
    assert solved("balance * (depth > 0)", AUCTION).value["strong_iterations"] > 0
    assert solved("depth", AUCTION) == solved("0", AUCTION)


def expected_variables(model):
    """Every variable from its definition, with a dense matrix and SCIP's own row activities."""
    candidates, _, fraction, count, _, _ = model.getLPBranchCands()
    fraction, names = np.array(fraction), [variable.name for variable in candidates]
    tight = [
        row
        for row in model.getLPRowsData()
        if np.isclose(model.getRowLPActivity(row), [row.getLhs(), row.getRhs()], atol=1e-6).any()
    ]
    inside = np.array([np.isin(names, [c.getVar().name for c in row.getCols()]) for row in tight])
    inside = inside[inside.any(axis=1)].astype(float)
    objective = np.abs([variable.getObj() for variable in candidates])
    down = np.maximum(fraction * [model.getVarPseudocost(v, 0) for v in candidates], 1e-6)
    up = np.maximum((1 - fraction) * [model.getVarPseudocost(v, 1) for v in candidates], 1e-6)
    relative = {
        "down": down,
        "up": up,
        "pseudocost": np.sqrt(down * up),
        "objective": objective,
        "locks": np.array([v.getNLocksDown() + v.getNLocksUp() for v in candidates]),
        "tight": inside.sum(axis=0),
        "share": 1 / inside.sum(axis=1) @ inside,
        "crowding": (inside.T @ inside * (1 - np.eye(count))) @ (objective * fraction),
    }
    return {name: v / v.mean() if v.any() else 1 for name, v in relative.items()} | {
        "fraction": fraction,
        "balance": 4 * fraction * (1 - fraction),
        "branchings": [variable.getNBranchings(1) for variable in candidates],
        "depth": model.getCurrentNode().getDepth(),
        "candidates": count,
    }


@pytest.mark.parametrize("family", SMALL)
def test_variables_are_as_defined(family, monkeypatch):
    choose, seen = rule.choose, []

    def recording(program, table, *rest):
        seen.append((table, expected_variables(model)))
        return choose(program, table, *rest)

    monkeypatch.setattr(rule, "choose", recording)
    with solving.opened(Instance(SMALL[family], settings="tree"), 0) as model:
        model.setParam("limits/nodes", 8)
        install(model, EVERYTHING)
        model.optimize()
    assert len(seen) > 2
    for table, expected in seen:
        for name, row in zip(VARIABLES, table, strict=True):
            np.testing.assert_allclose(row, expected[name], atol=1e-9, err_msg=name)


@pytest.mark.parametrize("variable", VARIABLES)
def test_a_variable_is_the_same_when_it_is_the_only_one_computed(variable):
    short = AUCTION._replace(work_limit=400)
    assert solved(variable, short) == solved(f"{variable} + 0 * ({EVERYTHING})", short)


def test_a_run_at_its_limit_is_censored_and_ranked_by_its_gap():
    instance = practice(partial(generators.auction, 40, 200), 1)._replace(work_limit=500)
    good, bad = solved("balance * objective", instance), solved("-balance * objective", instance)
    assert good.status == bad.status == "censored"
    assert 500 < good.value["work"] < bad.value["work"] <= 1000
    assert good.solution == instance.start


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.filterwarnings("error")
def test_a_signal_to_stop_is_not_taken_for_a_result(stop, monkeypatch):
    def interrupted(*arguments):
        os.kill(os.getpid(), stop)
        return 0

    monkeypatch.setattr(rule, "choose", interrupted)
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as the command sets it
    try:
        with pytest.raises(KeyboardInterrupt):
            solved("balance", AUCTION)
    finally:
        signal.signal(signal.SIGTERM, usual)


@pytest.mark.parametrize(("row", "proof"), [("2 x = 1", "infeasible"), ("x >= 1", "unbounded")])
def test_a_model_without_an_optimum_is_unsolved_and_says_why(row, proof):
    instance = Instance(f"Maximize\n x\nSubject To\n {row}\nGeneral\n x\nEnd\n")
    outcome = PROBLEM.for_solving().solve(PROBLEM.space.default, instance, 0)
    assert (outcome.status, outcome.value["value"], outcome.solution) == ("unsolved", None, None)
    assert outcome.value[proof] == 1


def test_in_a_study_a_proof_of_infeasibility_beats_a_run_at_its_limit():
    names = [f"x{number}" for number in range(7)]
    text = f"Minimize\n x0\nSubject To\n 2 {' + 2 '.join(names)} = 7\nBinary\n {' '.join(names)}"
    odd = Instance(text + "\nEnd\n", settings="tree")
    stopped = odd._replace(work_limit=5)
    assert solved("balance", odd).status == "finished"
    assert solved("balance", stopped).status == "censored"
    empty_handed = PROBLEM.for_solving().solve(PROBLEM.space.default, stopped, 0)
    assert (empty_handed.status, empty_handed.value.get("infeasible")) == ("unsolved", None)


@pytest.mark.parametrize(("sense", "sign"), [("Maximize", "+"), ("Minimize", "-")])
@pytest.mark.slow
def test_a_multistart_keeps_the_best_solution_and_stops_at_a_proof(sense, sign):
    text = generators.auction(40, 200, 1).replace("Maximize", sense).replace("\n+", f"\n{sign}")
    problem, values = ScipBranching().for_solving(), []

    def recording(*arguments):
        outcome = ScipBranching.solve(problem, *arguments)
        values.append(outcome.value["value"])
        return outcome

    problem.solve = recording
    found = run_multistart(problem, Instance(text, "lp", "tree", 800), restarts=6, n_jobs=1)
    profits = {abs(value) for value in values if value}
    assert found.status == "censored"
    assert abs(found.measures["value"]) == max(profits) > min(profits)
    assert run_multistart(problem, Instance(LP), n_jobs=1).stopped == "optimal"


@pytest.mark.slow
def test_practice_starts_from_the_optimum():
    generator = partial(generators.auction, 40, 200)
    instance = practice(generator, 1)
    assert instance == practice(generator, 1)
    at_once = solved("balance", instance._replace(work_limit=1))
    assert at_once.value["value"] == pytest.approx(
        plain_scip(instance._replace(start=None))["value"]
    )


def test_install_changes_no_setting_and_leaves_nothing_to_compile():
    model, _, _ = knapsacks(0)
    before = model.getParams()
    install(model, EVERYTHING)
    assert before.items() <= model.getParams().items()
    compiled = scoring.choose.signatures
    model.optimize()
    assert model.getNNodes() > 1
    assert len(compiled) == 1
    assert scoring.choose.signatures == compiled


def test_held_out_instances_meet_scips_own_defaults():
    held_out = next(s for s in PROBLEM.subdomains() if s.role == "test")
    with solving.opened(held_out.instances(0), 0) as model:
        assert model.getParams() == scip.Model().getParams()
        assert model.getNSols() == 0


def test_install_respects_branching_priorities():
    firsts = []

    class First(scip.Eventhdlr):
        def eventinit(self):
            self.model.catchEvent(scip.SCIP_EVENTTYPE.NODEFOCUSED, self)

        def eventexec(self, event):
            if event.getNode().getDepth() == 1:
                firsts.append(event.getNode().getParentBranchings()[0][0].name.removeprefix("t_"))

    for is_demoted in (False, True):
        with solving.opened(AUCTION, 0) as model:
            model.includeEventhdlr(First(), "first", "")
            model.setParam("limits/nodes", 2)
            for variable in model.getVars():
                model.chgVarBranchPriority(variable, -(is_demoted and variable.name in firsts))
            install(model, "objective")
            model.optimize()
    assert len(set(firsts)) == 2


def test_a_model_can_be_changed_and_solved_again():
    optima = []
    for has_rule in (False, True):
        model, _, _ = knapsacks(1, size=12)
        if has_rule:
            install(model, EVERYTHING)
        model.optimize()
        model.freeTransform()
        x, y, *_ = model.getVars()
        model.addCons(x * y + model.addVar(obj=7, ub=3) ** 2 <= 2.5)  # spatial branching too
        model.optimize()
        optima.append(model.getObjVal())
    assert optima[0] == pytest.approx(optima[1])


def test_install_names_its_mistakes():
    model, _, _ = knapsacks(0)
    with pytest.raises(
        InputError, match=r"not one of .*pseudocost.*a study's folder, or a formula"
    ):
        install(model, "runs/missing")
    with pytest.raises(InputError, match=r"needs a pyscipopt\.Model"):
        install("learned")
    with pytest.raises(InputError, match="must be a name"):
        install(model, 3)
    install(model, "balance")
    with pytest.raises(InputError, match="already"):
        install(model, "balance")
    model.optimize()
    with pytest.raises(InputError, match="before solving"):
        install(model)


def test_install_alone_gives_the_learned_rule_which_saves_work():
    with solving.opened(AUCTION, 0) as model:
        install(model)
        model.optimize()
        work = solving.effort(model, "tree")["work"]
    assert work == solved(PROBLEM.heuristics["learned"]["score"], AUCTION).value["work"]
    assert work < plain_scip(AUCTION)["work"]


@pytest.mark.slow
def test_a_study_can_be_installed(tmp_path):
    class Auctions(ScipBranching):
        def subdomains(self):
            return [Subdomain("auction", [AUCTION])]

    start = [{"score": "balance * objective"}]
    study = learn(Auctions(), budget=30, validation=0, n_jobs=1, path=tmp_path, start=start)
    expected = PROBLEM.solve(study.best, AUCTION, 0).value["work"]
    assert expected < plain_scip(AUCTION)["work"]
    for given_as in (study, tmp_path, str(tmp_path), study.best["score"]):
        with solving.opened(AUCTION, 0) as model:
            install(model, given_as)
            model.optimize()
            assert solving.effort(model, "tree")["work"] == expected


@pytest.mark.parametrize(
    ("name", "content", "optimum"),
    [
        ("a.LP", ("\ufeffMy model\n\n" + LP).replace("\n", "\r\n").encode(), 20),
        ("a.lp", LP.replace(" a:", " \\ café, 1,5 m\n a(1,2):").encode("latin-1"), 20),
        ("a.mps", ("My model\n" + MPS.replace("RHS\n", "\n \nRHS\n")).encode(), -20),
        ("a.mps", ("*SENSE:Maximize\n" + MPS.replace("obj  -", "obj  ")).encode(), 20),
        ("a.mps", ("OBJSENSE\n MAX\n" + MPS.replace("obj  -", "obj  ")).encode(), 20),
        ("a.mps", ("*SENSE:Minimize\n" + MPS).encode(), -20),
        ("a.mps.gz", gzip.compress(WITH_A_FREE_ROW.encode(), mtime=0), -20),
    ],
    ids=["lp", "commas", "mps", "pulp", "pulp objsense", "pulp minimum", "gzip"],
)
def test_files_are_read(tmp_path, name, content, optimum):
    (tmp_path / name).write_bytes(content)
    (instance,) = PROBLEM.read(tmp_path / name)
    outcome = solved("balance", instance)
    assert (outcome.value["value"], outcome.solution) == (optimum, {"x": 4})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("README.md", "About", "ends in .lp"),
        ("a.lp", LP.partition("General")[0], "a.lp:5: no `End`"),
        ("a.lp", LP.replace("<= 6", "<= six"), "a.lp:5: not LP syntax"),
        ("a.lp", "Minimize\nEnd\n", "no variables"),
        ("a.lp", LP.replace("Maximize", "Maximise"), "a.lp:1: .*`Maximize`"),
        ("a.lp", LP.replace("Maximize", "Maximize:"), "a.lp:1: .*`Maximize`"),
        ("a.lp", LP.replace("General", "Bounds\n x <= 3,5\nGeneral"), "a.lp:7: expected a number"),
        ("a.lp", LP.replace("5 x", "5 café"), "a.lp:2: .*UTF-8"),
        ("a.mps", MPS.replace("b    2", "c    2"), "a.mps:11: .*no such row"),
        ("a.mps", MPS.replace("-4", "-4,5"), "a.mps:10: expected a number"),
        ("a.mps", MPS.replace("y    10", "y    1O"), "a.mps:17: expected a number"),
        ("a.mps", MPS.replace(" L  b", " L"), "a.mps"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_files_are_refused(tmp_path, capfd, name, text, message):
    (tmp_path / name).write_text(text, encoding="latin-1")
    with pytest.raises(InputError, match=message):
        PROBLEM.read(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("option", [{"settings": "fast"}, {"work_limit": 0}, {"work_limit": "x"}])
def test_bad_options_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        ScipBranching(**option)


@pytest.mark.slow
def test_the_command_solves_a_file(cli, tmp_path):
    (tmp_path / "a.lp").write_text(LP)
    done = cli("solve", "scip-branching", "a.lp", "--using", "learned", "--json")
    line = json.loads(done.stdout)
    assert (line["value"], line["solution"], line["status"]) == (20, {"x": 4}, "finished")


@pytest.mark.slow
def test_without_the_extra_the_problem_is_listed_and_names_it(tmp_path):
    def without_scip(*arguments):
        script = "import sys; sys.modules['pyscipopt'] = None; import teacher.__main__"
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "scip-branching" in without_scip("list").stdout
    refusal = without_scip("learn", "scip-branching")
    assert (refusal.returncode, refusal.stderr.count("\n")) == (2, 1)
    assert 'the extra "scip"' in refusal.stderr
