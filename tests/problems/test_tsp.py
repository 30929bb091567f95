from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from problems import branch_and_bound as shared
from teacher import InputError
from teacher_problems.tsp import TravellingSalesman, random_map, road_map

PROBLEM = TravellingSalesman()
BASELINE = PROBLEM.space.heuristic()
BOX = """NAME: box
TYPE: TSP
DIMENSION: 4
EDGE_WEIGHT_TYPE: EUC_2D
NODE_COORD_SECTION
1 0 0
2 2.5 0
3 2.5 6
4 0 6
EOF
"""
BOX_DISTANCES = [[0, 3, 7, 6], [3, 0, 6, 7], [7, 6, 0, 3], [6, 7, 3, 0]]  # halves round up


def explicit(layout, numbers, cities=4):
    header = f"DIMENSION: {cities}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    return f"{header}EDGE_WEIGHT_SECTION\n{numbers}\n"


def distances_in(folder, text):
    [roads] = shared.read(PROBLEM, folder, text)
    return np.nan_to_num(roads.distances, posinf=0).tolist()


def length_of(roads, tours):
    return roads.distances[tours, np.roll(tours, 1, axis=-1)].sum(axis=-1)


def checked_length(roads, outcome):
    assert sorted(outcome.solution) == list(range(len(roads.distances)))
    assert length_of(roads, outcome.solution) == outcome.value["value"]
    return outcome.value["value"]


@pytest.mark.parametrize("longest", [1, 4, 10**9])
@pytest.mark.parametrize("density", [0.5, 0.7, 1])
@pytest.mark.slow
def test_every_formula_finds_the_optimum(density, longest):
    """On distances with no geometry and many ties, and on maps with no tour."""
    heuristics, rng = shared.random_heuristics(PROBLEM), np.random.default_rng(0)
    for cities in range(3, 10):
        tours = np.array([(0, *rest) for rest in permutations(range(1, cities))])
        for _ in range(4):
            lengths = rng.integers(0, longest, (cities, cities))
            upper = np.triu(np.where(rng.random(lengths.shape) < density, lengths, np.inf), 1)
            roads = road_map(upper + upper.T)
            optimum = length_of(roads, tours).min()
            for heuristic in heuristics:
                outcome = PROBLEM.solve(heuristic, roads, 0)
                if optimum == np.inf:
                    assert (outcome.status, outcome.solution) == ("unsolved", None)
                else:
                    assert (outcome.status, checked_length(roads, outcome)) == ("finished", optimum)


def test_many_cities_on_a_circle_are_toured_in_order():
    places = 1000 * np.exp(2j * np.pi * np.arange(150) / 150)
    roads = road_map(abs(places - places[:, None]).round())
    outcome = PROBLEM.solve(BASELINE, roads, 0)
    assert outcome.status == "finished"
    assert checked_length(roads, outcome) == length_of(roads, np.arange(150))


@pytest.mark.parametrize("formula", ["c", "m * c", "c + 20 * tree + 9 * exits - d * support"])
def test_the_plain_python_twin_expands_the_same_nodes(formula):
    shapes = [("uniform", 25, 0.1), ("normal", 18, 0.4), ("normal", 22, 1), ("uniform", 70, 1)]
    maps = [random_map(*shape, 500, seed=0) for shape in shapes]
    shared.assert_twin_agrees(PROBLEM, "tsp", formula, maps)


def test_skipping_variables_changes_nothing():
    shared.assert_watching_changes_nothing(PROBLEM, random_map("normal", 20, 0.3, 10**5, seed=0))


def test_subdomains():
    shared.assert_subdomains_suit_the_baseline(PROBLEM)


def test_a_stopped_search_gives_its_best_tour_if_it_has_one():
    roads = random_map("uniform", 60, 1, 100, seed=0)
    stopped = PROBLEM.solve(BASELINE, roads, 0)
    assert (stopped.status, stopped.value["nodes"]) == ("censored", 100)
    checked_length(roads, stopped)
    early = TravellingSalesman(node_limit=5).solve(BASELINE, roads, 0)
    assert (early.status, early.value["value"], early.solution) == ("censored", None, None)


@pytest.mark.parametrize(
    "name",
    ["burma14", "ulysses16", "gr24", "fri26", "bayg29", "bays29", "dantzig42", "att48", "eil51"],
)
def test_published_optima(name):
    data, values = shared.published("tsplib")
    [roads] = PROBLEM.read(data / f"{name}.tsp")
    outcome = PROBLEM.for_solving().solve(BASELINE, roads, 0)
    assert (outcome.status, checked_length(roads, outcome)) == ("finished", values[f"{name}.tsp"])


def test_published_tours_have_their_published_lengths():
    data, values = shared.published("tsplib")
    for path in (data / "tours").iterdir():
        name = path.name.replace(".opt.tour", ".tsp")
        listed = path.read_text().split("TOUR_SECTION")[1].split("-1")[0].split()
        [roads] = PROBLEM.read(data / name)
        assert length_of(roads, np.array(listed, int) - 1) == values[name]
        with pytest.raises(InputError, match="TOUR"):
            PROBLEM.read(path)


@pytest.mark.parametrize(
    "text",
    [
        BOX,
        BOX.lower().replace("\n", " \r\n\r\n").replace(":", " :"),
        BOX.replace(": ", ":").replace(" ", ",").removesuffix("\nEOF\n"),
        "4 corners\n" + BOX.replace(" ", "\t").replace("2.5", "25e-1"),
        BOX.replace("1 0 0\n", "").replace("EOF", "1 0 0"),
        BOX.replace("EUC_2D", "CEIL_2D").replace("2.5", "2.1"),
        explicit("FULL_MATRIX", "0 3 7 6 3 0\n6 7 7 6 0 3 6 7 3 0"),
        explicit("UPPER_ROW", "3 7 6 6 7 3") + "DISPLAY_DATA_SECTION\n1 5 5\n2 9 9\n",
        explicit("LOWER_ROW", "3 7 6 6 7 3"),
        explicit("UPPER_DIAG_ROW", "0 3 7 6 0 6 7 0 3 0"),
        explicit("LOWER_DIAG_ROW", "0 3 0 7 6 0 6 7 3 0"),
    ],
)
def test_spellings_of_one_map(tmp_path, text):
    assert distances_in(tmp_path, text) == BOX_DISTANCES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Read me\n", ":1: not a complete TSPLIB instance"),
        (BOX.replace("TSP", "ATSP"), ":2: TYPE must be TSP"),
        (BOX.replace(": 4", ": 5000"), ":3: DIMENSION must be at most 2000"),
        (BOX.replace("EUC_2D", "XRAY1"), ":4: EDGE_WEIGHT_TYPE must be EUC_2D or"),
        (BOX.replace("4 0 6\n", ""), ":5: DIMENSION promises 4 cities, but this lists 3"),
        (BOX.replace("4 0 6", "3 0 6"), ":9: city 3 is listed twice"),
        (BOX.replace("2.5", "2,5"), ":7: .*write decimals with a point"),
        (BOX.replace("EOF", "FIXED_EDGES_SECTION\n1 3\n-1"), ":10: FIXED_EDGES_SECTION"),
        (BOX + BOX, ":12: a second TYPE"),
        (explicit("UPPER_ROW", "3 7 6 6 7"), ":4: UPPER_ROW on 4 cities needs 6 distances"),
        (explicit("UPPER_ROW", "3 7 6 6 7 2.5"), ":5: a distance must be a whole number"),
        (explicit("FULL_MATRIX", "0 1 2 1 0 3 2 4 0", 3), ":4: cities 2 and 3 have a different"),
    ],
)
def test_bad_files_are_refused_by_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        shared.read(PROBLEM, tmp_path, text)


@shared.quick
@given(st.integers(3, 8), st.integers(0, 99), st.sampled_from(["UPPER", "LOWER"]), st.booleans())
def test_written_matrices_read_back(tmp_path_factory, cities, seed, half, by_column):
    upper = np.triu(np.random.default_rng(seed).integers(1, 999, (cities, cities)), 1)
    triangle = upper if half == "UPPER" else upper.T
    numbers = " ".join(str(x) for x in triangle.ravel("F" if by_column else "C") if x)
    text = explicit(f"{half}_{'COL' if by_column else 'ROW'}", numbers, cities)
    assert distances_in(tmp_path_factory.getbasetemp(), text) == (upper + upper.T).tolist()


@shared.quick
@given(shared.damaged(BOX) | shared.damaged(explicit("UPPER_ROW", "3 7 6 6 7 3")))
def test_damage_never_crashes_the_reader(tmp_path_factory, text):
    shared.assert_solved_or_refused(PROBLEM, tmp_path_factory.getbasetemp(), text)
