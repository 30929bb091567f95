from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from problems import branch_and_bound as shared
from teacher import InputError, run_multistart
from teacher_problems.vertex_cover import Graph, VertexCover, random_graph

PROBLEM = VertexCover()
BASELINE = PROBLEM.space.heuristic()
PATH = "c a path\np edge 4 3\ne 1 2\ne 2 3\ne 3 4\n"


def graph_of(vertices, edges):
    return Graph(vertices, np.array(edges, np.int32).reshape(-1, 2), 10**7)


def checked_size(graph, outcome):
    cover = set(outcome.solution)
    assert cover <= set(range(graph.vertices))
    assert all(first in cover or second in cover for first, second in graph.edges.tolist())
    assert len(cover) == len(outcome.solution) == outcome.value["value"]
    return len(cover)


def brute_force(graph):
    subsets = np.arange(2**graph.vertices)
    for first, second in graph.edges.tolist():
        subsets = subsets[subsets & (1 << first | 1 << second) != 0]
    return np.bitwise_count(subsets).min()


@pytest.mark.parametrize("density", [0, 0.15, 0.3, 0.5, 0.8, 1])
@pytest.mark.slow
def test_every_formula_finds_the_optimum(density):
    heuristics = shared.random_heuristics(PROBLEM)
    for vertices in range(1, 17):
        graph = random_graph(vertices, density, 10**6, seed=vertices)
        optimum = brute_force(graph)
        for seed, heuristic in enumerate(heuristics):
            outcome = PROBLEM.solve(heuristic, graph, seed)
            assert (outcome.status, checked_size(graph, outcome)) == ("finished", optimum)


@pytest.mark.parametrize("vertices", [63, 64, 65, 128, 129, 301])
def test_sets_span_words(vertices):
    """A ring needs every other vertex, and a clique all but one."""
    ring = graph_of(vertices, [(v, (v + 1) % vertices) for v in range(vertices)])
    clique = graph_of(vertices, list(combinations(range(vertices), 2)))
    assert checked_size(ring, PROBLEM.solve(BASELINE, ring, 0)) == (vertices + 1) // 2
    assert checked_size(clique, PROBLEM.solve(BASELINE, clique, 0)) == vertices - 1


def test_a_loop_puts_its_vertex_in_the_cover():
    graph = graph_of(3, [(0, 0), (0, 1), (1, 2)])
    assert checked_size(graph, PROBLEM.solve(BASELINE, graph, 0)) == 2


@pytest.mark.parametrize(
    "formula", ["l", "1000 * l + n - delta_l", "l / clique + lateness - n_min / 9 - triangles / 50"]
)
def test_the_plain_python_twin_expands_the_same_nodes(formula):
    graphs = [random_graph(*shape, 500, seed=0) for shape in [(40, 0.2), (70, 0.1), (140, 0.8)]]
    shared.assert_twin_agrees(PROBLEM, "vertex_cover", formula, graphs)


def test_skipping_variables_changes_nothing():
    shared.assert_watching_changes_nothing(PROBLEM, random_graph(70, 0.2, 10**5, seed=0))


def test_subdomains():
    shared.assert_subdomains_suit_the_baseline(PROBLEM)


def test_seeds_give_replicates():
    graph = random_graph(70, 0.2, 10**5, seed=0)
    assert len({PROBLEM.solve(BASELINE, graph, seed).value["nodes"] for seed in range(5)}) > 1


def test_node_limits():
    graph = random_graph(70, 0.2, 10, seed=0)
    stopped = PROBLEM.solve(BASELINE, graph, 0)
    assert (stopped.status, stopped.value["nodes"]) == ("censored", 10)
    finished = PROBLEM.for_solving().solve(BASELINE, graph, 0)
    assert checked_size(graph, finished) < checked_size(graph, stopped)
    needed = finished.value["nodes"]
    assert VertexCover(needed).for_solving().solve(BASELINE, graph, 0) == finished
    assert VertexCover(needed - 1).for_solving().solve(BASELINE, graph, 0).status == "censored"
    with pytest.raises(InputError, match="node_limit"):
        VertexCover(0)


def test_a_multistart_keeps_the_smallest_cover_and_stops_at_a_proof():
    graph, stopped = random_graph(120, 0.1, 5, seed=0), VertexCover(200).for_solving()
    found = run_multistart(stopped, graph, restarts=40, n_jobs=1)
    sizes = [size for arm in found.arms.values() for size in arm.values]
    assert len(found.solution) == min(sizes) < max(sizes)
    small = random_graph(30, 0.2, 1000, seed=0)
    assert run_multistart(PROBLEM.for_solving(), small, n_jobs=1).stopped == "optimal"


@pytest.mark.parametrize(
    "name", ["brock200_2", "c-fat200-5", "hamming6-2", "hamming6-4", "keller4", "MANN_a9"]
)
def test_published_cliques_are_what_the_complement_can_spare(name):
    data, values = shared.published("graphs")
    [graph] = PROBLEM.read(data / f"clique/{name}.clq")
    absent = set(combinations(range(graph.vertices), 2)) - set(map(tuple, graph.edges.tolist()))
    complement = graph_of(graph.vertices, sorted(absent))
    outcome = PROBLEM.solve(BASELINE, complement, 0)
    assert outcome.status == "finished"
    assert graph.vertices - checked_size(complement, outcome) == values[f"clique/{name}.clq"]


@pytest.mark.slow
def test_a_published_cover():
    data, values = shared.published("graphs")
    name = "vertex-cover/vc-exact_005.gr"
    [graph] = PROBLEM.read(data / name)
    outcome = PROBLEM.for_solving().solve(BASELINE, graph, 0)
    assert (outcome.status, checked_size(graph, outcome)) == ("finished", values[name])


@pytest.mark.parametrize(
    "text",
    [
        PATH,
        PATH.upper().replace("\n", "\r\n\r\n"),
        PATH.replace(" ", "\t"),
        PATH.replace(" ", ",").replace("\n", ",,\n"),
        "4 towns in a row\n" + PATH.replace(" ", ";"),
        "p td 4 4\nc PACE, with a repeat\n1 2\n3 2\n2 3\n3 4",
        "p col 4 3\ne 1 2\ne 2 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3\n",
    ],
)
def test_spellings_of_one_graph(tmp_path, text):
    [graph] = shared.read(PROBLEM, tmp_path, text)
    assert (graph.vertices, graph.edges.tolist()) == (4, [[0, 1], [1, 2], [2, 3]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: the file is empty"),
        ("instance,value\na.clq,4\n", ":1: not a DIMACS or PACE graph"),
        (PATH.removesuffix("e 3 4\n"), ":2: this line promises 3 edges, but the file lists 2"),
        (PATH.replace("e 1 2", "e 0 2"), ":3: a vertex must be at least 1"),
        (PATH.replace("e 3 4", "e 3 5"), ":5: a vertex must be at most 4"),
        (PATH.replace("e 3 4", "e 3 4 9"), ":5: expected `e vertex vertex`"),
        (PATH + "n 1 5\n", ":6: vertex weights"),
        ("e 1 3\n" + PATH, ":1: an edge comes before"),
        ("p cnf 3 1\n1 2\n", ":1: `p cnf` is not an undirected graph"),
        ("p edge 99999999 0\n", ":1: the number of vertices must be at most 10000"),
    ],
)
def test_bad_files_are_refused_by_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        shared.read(PROBLEM, tmp_path, text)


@shared.quick
@given(st.sets(st.tuples(st.integers(0, 8), st.integers(9, 70))), st.sampled_from(" \t,;"))
def test_written_graphs_read_back(tmp_path_factory, edges, separator):
    text = f"p edge 71 {len(edges)}\n" + "".join(f"e {b + 1} {a + 1}\n" for a, b in edges)
    [graph] = shared.read(PROBLEM, tmp_path_factory.getbasetemp(), text.replace(" ", separator))
    assert set(map(tuple, graph.edges.tolist())) == edges


@shared.quick
@given(shared.damaged(PATH))
def test_damage_never_crashes_the_reader(tmp_path_factory, text):
    shared.assert_solved_or_refused(PROBLEM, tmp_path_factory.getbasetemp(), text)


def test_work_prices_variables_and_operators_that_change_no_choice():
    graph = random_graph(60, 0.2, 10_000, seed=0)
    texts = ["l", "log(l)", "l + 0 * n", "l + 0 * triangles"]
    heuristics = [PROBLEM.space.heuristic({"priority": text}) for text in texts]
    measures = [PROBLEM.solve(heuristic, graph, 0).value for heuristic in heuristics]
    assert len({each["nodes"] for each in measures}) == 1
    assert np.diff([each["work"] for each in measures]).min() > 0
    watched = {"priority": heuristics[0]["priority"].watched()}
    assert PROBLEM.solve(watched, graph, 0).value == measures[0]
    assert (PROBLEM.objective, VertexCover(objective="nodes").objective) == ("work", "nodes")
