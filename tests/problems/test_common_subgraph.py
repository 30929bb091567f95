import json
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teacher import InputError, learn, run_multistart
from teacher.formula import watching
from teacher_problems.common_subgraph import CommonSubgraph, Pair, planted_pair

PROBLEM = CommonSubgraph().for_solving()
LEARNED = PROBLEM.space.heuristic(PROBLEM.heuristics["learned"])


@st.composite
def pairs(draw, most):
    sizes, densities = st.integers(1, most), st.sampled_from([0, 0.3, 0.5, 0.7, 1])
    kinds = [(draw(sizes), draw(densities), 0, draw(st.integers(0, 999))) for _ in range(2)]
    return Pair(*(planted_pair(*kind).first for kind in kinds))


def common_edges(pair, partners):
    matched = [(u, v) for u, v in enumerate(partners) if v is not None]
    return sum(pair.first[u, w] & pair.second[v, x] for (u, v), (w, x) in combinations(matched, 2))


@settings(max_examples=40)
@given(pairs(most=7))
@pytest.mark.slow
def test_restarts_reach_the_optimum_of_brute_force(pair):
    small, large = sorted(pair, key=len)
    maps = np.array(list(permutations(range(len(large)), len(small))))
    optimum = (large[maps[:, :, None], maps[:, None]] & small).sum(axis=(1, 2)).max() // 2
    assert max(PROBLEM.solve(LEARNED, pair, seed).value["value"] for seed in range(16)) == optimum


@settings(max_examples=40)
@given(pairs(most=25), st.integers(0, 99))
def test_a_solution_is_one_to_one_and_has_the_edges_claimed(pair, seed):
    outcome = PROBLEM.solve(LEARNED, pair, seed)
    partners = [vertex for vertex in outcome.solution if vertex is not None]
    assert len(set(partners)) == len(partners) == min(map(len, pair))
    assert outcome.value["value"] == common_edges(pair, outcome.solution)
    assert outcome == PROBLEM.solve(LEARNED, pair, seed)


def test_the_formula_sees_the_rows_of_the_vertices_in_question():
    pair, formula = planted_pair(12, 0.4, 0.2, 0), LEARNED["affinity"].watched()
    PROBLEM.solve({**LEARNED, "affinity": formula}, pair, 0)
    profiles = [{(*sorted(graph.sum(axis=1) * row)[::-1],) for row in graph} for graph in pair]
    for options in watching.decisions(formula.program.watch):
        for degree, other_degree, *rows in options:
            links, other_links, *near = map(watching.row_of, rows)
            assert len(links) == len(other_links) == 12 - len(options)
            assert links.sum() <= degree == np.count_nonzero(near[0])
            assert other_links.sum() <= other_degree == np.count_nonzero(near[1])
            for row, known in zip(near, profiles, strict=True):
                assert (*np.pad(row, (0, 12 - len(row))),) in known


def test_a_multistart_finds_an_isomorphism_and_stops():
    pair = planted_pair(60, 0.2, 0, 0)
    found = run_multistart(PROBLEM, pair, restarts=500, n_jobs=1)
    assert found.value == pair.first.sum() // 2 and sum(found.pulls.values()) < 500


@pytest.mark.slow
def test_a_short_study_runs():
    assert "failed" not in learn(PROBLEM, budget=120, n_jobs=1).plain()["statuses"]


@pytest.mark.slow
def test_the_command_matches_graph_files(cli, tmp_path):
    (tmp_path / "path.col").write_text("p edge 3 2\ne 1 2\ne 2 3\n")
    (tmp_path / "star.gr").write_text("p td 4 3\n1 4\n2 4\n3 4\n")
    command = ("solve", "common-subgraph", "path.col", "--jobs", 1)
    solved = json.loads(cli(*command, "--option", "other=star.gr", "--json").stdout)
    assert solved["value"] == 2 and solved["solution"][1] == 3
    with pytest.raises(InputError, match="--option other=FILE"):
        PROBLEM.read(tmp_path / "path.col")


@pytest.mark.parametrize("graph", [[[0, 1], [0, 0]], [[1]], [[0, 2], [2, 0]], [0, 1], [[0, 0]]])
def test_what_is_no_simple_graph_is_refused(graph):
    with pytest.raises(InputError, match="adjacency matri"):
        PROBLEM.solve(LEARNED, Pair(graph, [[0]]), 0)
