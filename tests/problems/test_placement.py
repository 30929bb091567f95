import csv
import json
import random
import re
from fractions import Fraction
from itertools import combinations, pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from problems.branch_and_bound import assert_solved_or_refused, damaged, quick
from teacher import InputError, learn
from teacher_problems.placement import (
    Placement,
    area,
    draw,
    pl_text,
    random_circuit,
    read_pl,
    wire_length,
)

PROBLEM = Placement()
SPACE = PROBLEM.space
NETLIST = "3 4\n1 2 1 2\n2 2 2 3\n3 2 3 4\n2\n1 1 0 50\n2 4 100 50\n"


def row_text(bottom, left, sites, spacing=1):
    return (
        f"CoreRow Horizontal\n Coordinate : {bottom}\n Height : 15\n Sitespacing : {spacing}\n"
        f" SubrowOrigin : {left} NumSites : {sites}\nEnd\n"
    )


DESIGN = {
    "nodes": "UCLA nodes 1.0\nNumNodes : 4\na 4 15\nb 2 15\nc 6 15\np 2 2 terminal\n",
    "nets": "UCLA nets 1.0\nNumNets : 2\nNetDegree : 2 x\n a O : 1 0\n b I\n"
    "NetDegree : 3 y\n a I : -2 3\n c I\n p O\n",
    "pl": "UCLA pl 1.0\np -5 -5 : N /FIXED\n",
    "scl": "UCLA scl 1.0\n" + row_text(0, 0, 8) + row_text(20, 0, 8) + row_text(40, 0, 8),
}


def saved(folder, parts):
    for suffix, text in parts.items():
        (folder / f"d.{suffix}").write_text(text)
    (folder / "d.aux").write_text(f"RowBasedPlacement : {' '.join(f'd.{s}' for s in parts)}\n")
    return folder / "d.aux"


def read(folder, **changes):
    return PROBLEM.read(saved(folder, DESIGN | changes))[0]


def solve(circuit, changes=None, seed=0, **options):
    return Placement(**options).solve(SPACE.heuristic(changes or {}), circuit, seed)


def audit(aux, pl, has_offsets=False):
    """Assert that a .pl text is legal, and return its wire length.

    This reads the files itself and uses exact fractions, so it shares nothing with the placer.
    """

    def table(text):
        lines = (line.partition("#")[0].replace(":", " ").split() for line in text.splitlines())
        return [line for line in lines if line and not line[0].startswith(("UCLA", "Num"))]

    texts = {
        name.split(".")[-1]: (aux.parent / name).read_text()
        for name in table(aux.read_text())[0][1:]
    }
    nodes = {name: (Fraction(w), Fraction(h), rest) for name, w, h, *rest in table(texts["nodes"])}
    places = {name: (Fraction(x), Fraction(y), rest) for name, x, y, *rest in table(pl)}
    given_places = {name: (Fraction(x), Fraction(y)) for name, x, y, *_ in table(texts["pl"])}
    keys = "Coordinate", "Height", "Sitespacing", "SubrowOrigin", "NumSites"
    columns = (re.findall(rf"(?i){key}\s*:\s*(\S+)", texts["scl"]) for key in keys)
    rows = [tuple(map(Fraction, row)) for row in zip(*columns, strict=True)]
    assert places.keys() == nodes.keys(), "a node is missing"

    taken = {row[0]: [] for row in rows}
    blocks = [(*places[name][:2], w, h) for name, (w, h, is_fixed) in nodes.items() if is_fixed]
    for name, (width, height, is_fixed) in nodes.items():
        x, y, _ = places[name]
        if is_fixed:
            assert (x, y) == given_places[name], "a terminal moved"
            continue
        assert any(
            y == bottom and 0 <= x - left <= sites * step - width and (x - left) % step == 0
            for bottom, _, step, left, sites in rows
        ), "a cell is off the sites"
        assert not any(
            left < x + width and x < left + w and bottom < y + height and y < bottom + h
            for left, bottom, w, h in blocks
        ), "a cell is on a block"
        taken[y].append((x, x + width))
    for spans in taken.values():
        assert all(a[1] <= b[0] for a, b in pairwise(sorted(spans))), "cells overlap"

    nets = []
    for name, *rest in table(texts["nets"]):
        if name == "NetDegree":
            nets.append([])
            continue
        (x, y, words), (width, height, _) = places[name], nodes[name]
        dx, dy = map(Fraction, rest[1:]) if has_offsets and rest[1:] else (0, 0)
        nets[-1].append((x + width / 2 + (-dx if "FN" in words else dx), y + height / 2 + dy))
    return float(sum(max(axis) - min(axis) for net in nets for axis in zip(*net, strict=True)))


@pytest.mark.parametrize(
    ("a", "fault"),
    [("1 0", "overlap"), ("5 0", "off the sites"), ("2 1", "off the sites"), ("2.5 0", "off the")],
)
def test_the_audit_finds_faults(tmp_path, a, fault):
    aux, rest = saved(tmp_path, DESIGN), "\nb 0 0\nc 0 20\np -5 -5"
    assert audit(aux, f"a 2 0{rest}") == 3 + (8 + 31.5)
    with pytest.raises(AssertionError, match=fault):
        audit(aux, f"a {a}{rest}")


def random_design(seed):
    """Uneven and broken rows, decimal sites, a block, and cells that are known to fit."""
    rng = random.Random(seed)
    step, fill = rng.choice([1, 3, 0.25, 0.19]), rng.choice([0.3, 0.8, 0.95])
    scl, widths = "", []
    for level in range(rng.randint(1, 6)):
        left = rng.randint(-9, 9)
        for _ in range(rng.randint(1, 2)):
            sites = rng.randint(6, 40)
            scl += row_text(20 * level - 30, round(left * step, 2), sites + 20 * (not scl), step)
            left += sites + 20 + rng.randint(0, 5)
            room = max(int(sites * fill), 1)
            while room:
                widths.append(rng.randint(1, min(room, 8)))
                room -= widths[-1]
    first_left = float(re.search(r"Origin : (\S+)", scl)[1])
    nodes = [
        f"c{i} {round((w - rng.choice([0, 0, 0.5])) * step, 3)} 15" for i, w in enumerate(widths)
    ]
    nodes += [f"block {round(5.5 * step, 3)} 9 terminal", "pad 0 0 terminal"]
    names, nets = [node.split()[0] for node in nodes], []
    for _ in range(rng.randint(0, 2 * len(nodes))):
        pins = rng.choices(names, k=rng.choice([1, 2, 2, 2, 3, 5, 6, 20]))
        nets += [f"NetDegree : {len(pins)}", *(f"{pin} B : {rng.randint(-2, 2)} 1" for pin in pins)]
    return {
        "nodes": "\n".join(nodes),
        "nets": "\n".join(["UCLA nets 1.0", *nets]),
        "pl": f"block {round(first_left + 7 * step, 2)} -28\npad 900 -700",
        "scl": scl,
    }


@st.composite
def settings(draw):
    def values(gene):
        is_whole = type(gene).__name__ == "Integer"
        return (st.integers if is_whole else st.floats)(gene.low, gene.high)

    return {name: draw(values(gene)) for name, gene in SPACE.items()}


@quick
@given(st.integers(0, 10**6), settings(), st.sampled_from([3, 100]), st.booleans())
@pytest.mark.slow
def test_any_setting_gives_a_legal_placement_of_the_stated_length(
    tmp_path_factory, seed, changes, fast, has_offsets
):
    aux = saved(tmp_path_factory.mktemp("design"), random_design(seed))
    [circuit] = PROBLEM.read(aux)
    outcome = solve(circuit, changes, seed, fast=fast, pins="offsets" if has_offsets else "centres")
    length = audit(aux, pl_text(circuit, outcome.solution), has_offsets)
    assert outcome.value["wire_length"] == pytest.approx(length)
    assert outcome.value["area"] > 0


@pytest.mark.parametrize("seed", range(5))
def test_six_cells_in_two_full_rows_reach_the_optimum(tmp_path, seed):
    rng = random.Random(seed)
    nets = rng.sample([*combinations("abcdefp", 2), *combinations("abcdef", 3)], 8)
    circuit = read(
        tmp_path,
        nodes="".join(f"{name} 10 15\n" for name in "abcdef") + "p 10 15 terminal",
        nets="".join(f"NetDegree : {len(net)}\n" + "\n".join(net) + "\n" for net in nets),
        pl="p -10 -5",
        scl=row_text(0, 0, 30) + row_text(20, 0, 30),
    )

    def length(order):
        at = {name: (i % 3 * 10, i // 3 * 20) for i, name in enumerate(order)} | {"p": (-10, -5)}
        return sum(max(v) - min(v) for net in nets for v in zip(*map(at.get, net), strict=True))

    assert solve(circuit).value["wire_length"] == min(map(length, permutations("abcdef")))


def test_cells_gather_by_their_pad_on_a_nearly_empty_chip(tmp_path):
    circuit = read(tmp_path, scl="".join(row_text(20 * row, 0, 10_000) for row in range(1000)))
    outcome = solve(circuit)
    assert audit(tmp_path / "d.aux", pl_text(circuit, outcome.solution)) < 100


def test_cells_that_cannot_be_shared_among_the_rows_are_unsolved(tmp_path):
    nodes = "a 5 15\nb 5 15\nc 5 15\np 2 2 terminal"
    circuit = read(tmp_path, nodes=nodes, scl=row_text(0, 0, 8) + row_text(20, 0, 8))
    assert solve(circuit).status == "unsolved"


def test_the_area_counts_tracks_and_feedthroughs(tmp_path):
    nets = "NetDegree : 2\na\nb\nNetDegree : 2\na\nc\n"
    circuit = read(tmp_path, nets=nets)
    # A track is 1 wide. Side by side, a and b share their wire between the channels on either side.
    # That of a and c, in the channel between their rows, starts where theirs ends.
    assert area(circuit.placed({"a": [2, 0], "b": [0, 0], "c": [2, 20]})) == 6 * (45 + 0.5 + 1)
    # From the lowest row to the highest, the wire of a and b must feed through the row of c.
    assert area(circuit.placed({"a": [2, 0], "b": [0, 40], "c": [2, 20]})) == 7 * (45 + 0.5 + 1)


def test_fast_n_divides_the_moves_and_a_seed_repeats():
    circuit = random_circuit(200, 0)
    slow, fast = (solve(circuit, fast=n).value for n in (2, 10))
    assert slow["moves"] / fast["moves"] == pytest.approx(5, rel=0.05)
    assert slow["wire_length"] < fast["wire_length"]
    assert solve(circuit, fast=10).value == fast != solve(circuit, seed=1, fast=10).value


def test_pausing_to_hear_ctrl_c_changes_nothing(tmp_path, monkeypatch):
    [circuit] = PROBLEM.read(saved(tmp_path, random_design(3)))
    whole = solve(circuit, fast=20, pins="offsets")
    monkeypatch.setattr("teacher_problems.placement.annealing.TRIALS_A_CALL", 1)
    assert solve(circuit, fast=20, pins="offsets") == whole


@pytest.mark.parametrize("name", SPACE)
def test_each_parameter_matters_unless_the_data_lacks_its_subject(name):
    circuit = random_circuit(60, 0)
    low, high = (
        solve(circuit, {name: end}, fast=20) for end in (SPACE[name].low, SPACE[name].high)
    )
    assert (low == high) == (name in ("vertical_path_weight", "orientation_ratio"))


def test_mirroring_shortens_wires_to_pins_off_centre():
    circuit = random_circuit(60, 0)
    offsets = np.random.default_rng(0).uniform(-0.5, 0.5, circuit.pin_offsets.shape)
    circuit = circuit._replace(pin_offsets=offsets * circuit.sizes[circuit.pin_nodes])
    often, seldom = (solve(circuit, {"orientation_ratio": n}, pins="offsets") for n in (3, 10))
    unmirrored = {name: place[:2] for name, place in often.solution.items()}
    assert often.value["moves"] > seldom.value["moves"]
    assert often.value["wire_length"] < wire_length(circuit.placed(unmirrored))


def test_a_timing_path_pulls_its_cells_together(tmp_path):
    """Two nets pull the cell left, and one, the path, pulls it right."""
    parts = {
        "nodes": "a 2 15\np 0 0 terminal\nq 0 0 terminal",
        "nets": "NetDegree : 2\na\np\n" * 2 + "NetDegree : 2 late\na\nq",
        "pl": "p 0 7.5\nq 40 27.5",
        "scl": row_text(0, 0, 40) + row_text(20, 0, 40),
    }
    assert solve(read(tmp_path, **parts)).solution == {"a": [0, 0]}
    timed = read(tmp_path, **parts, net="path late : 0 0.5 1")
    assert solve(timed).solution == {"a": [38, 20]}
    assert solve(timed).value["path_excess"] == 0.5
    assert solve(timed, {"vertical_path_weight": 0.1}).solution == {"a": [38, 0]}


def test_a_netlist_gets_sizes_rows_and_pads(tmp_path):
    (tmp_path / "chain").write_text(NETLIST)
    [circuit] = PROBLEM.read(tmp_path / "chain")
    outcome = solve(circuit)
    assert sorted(outcome.solution, key=outcome.solution.get) == ["c1", "c2", "c3"]
    assert outcome.value["wire_length"] == circuit.rows.right[0] == 140


@quick
@given(damaged(NETLIST))
def test_a_damaged_netlist_is_solved_or_refused(tmp_path_factory, text):
    assert_solved_or_refused(Placement(fast=100), tmp_path_factory.mktemp("netlist"), text)


@pytest.mark.parametrize("suffix", DESIGN)
@quick
@given(st.data())
def test_a_damaged_design_is_read_or_refused(tmp_path_factory, suffix, data):
    try:
        circuit = read(tmp_path_factory.mktemp("d"), **{suffix: data.draw(damaged(DESIGN[suffix]))})
    except InputError as error:
        assert re.search(r"d\.\w+:\d+: ", str(error))
    else:
        assert solve(circuit, fast=100).status == "finished"


@pytest.mark.parametrize(
    ("suffix", "old", "new", "cause"),
    [
        ("nodes", "b 2 15\n", "", "d.nodes:2: NumNodes is 4, but the file lists 3"),
        ("nodes", "b 2", "a 2", "d.nodes:4: a is listed twice"),
        ("nodes", "b 2 15", "b 2 30", "d.nodes:4: this cell is higher than a row"),
        ("nodes", "b 2", "b 9", "d.nodes:4: this cell is wider than every row"),
        ("nodes", "b 2", "b 20", "d.scl:1: the cells need 30 sites, and only 24 are free"),
        ("nets", " b I\n", "", "d.nets:3: this line promises 2 pins, but 1 follow"),
        ("nets", " b I", " z I", "d.nets:5: z is not in the .nodes file"),
        ("pl", "p -5", "a -5", "d.nodes:6: p is a terminal, but no .pl file gives its position"),
        ("pl", "\np", "\nA 0 0 /FIXED\np", "d.pl:2: A is not in the .nodes file"),
        ("scl", "Sitespacing", "Sitewidth : 1 Spacing", "d.scl:5: a row has no property 'Spacing'"),
        (
            "scl",
            "Coordinate : 20",
            "Coordinate : 9",
            "d.scl:8: this row overlaps the one on line 2",
        ),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(tmp_path, suffix, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, **{suffix: DESIGN[suffix].replace(old, new)})


def test_a_design_as_people_save_it_gives_the_same_result(tmp_path):
    untidy = {
        suffix: "\ufeffMy chip\n"
        + text.replace(" : ", ":").replace(" ", "\t").replace("\n", "\r\n\r\n")
        for suffix, text in DESIGN.items()
    }
    assert solve(read(tmp_path, **untidy)) == solve(read(tmp_path))


@pytest.mark.parametrize("option", [{"fast": 0}, {"fast": "a"}, {"pins": "a"}, {"objective": "a"}])
def test_bad_options_are_refused(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} must be"):
        Placement(**option)


def test_the_picture_has_each_cell_where_it_was_placed(tmp_path):
    figure = draw(read(tmp_path), {"a": [2, 0], "b": [0, 0], "c": [1, 20]})
    boxes = [path.get_extents().bounds for path in figure.axes[0].collections[-1].get_paths()]
    assert boxes == [(2, 0, 4, 15), (0, 0, 2, 15), (1, 20, 6, 15)]


@pytest.mark.parametrize("command", [["solve"], ["multistart", "--restarts", 3]])
@pytest.mark.slow
def test_commands_save_the_placement_that_they_print(cli, tmp_path, command):
    aux = saved(tmp_path, random_design(3))
    files = "--out", "best.pl", "--out", "best.PNG"
    line = json.loads(cli(*command, "placement", aux, *files, "--jobs", 1, "--json").stdout)
    assert line["value"] == pytest.approx(audit(aux, (tmp_path / "best.pl").read_text()))
    places = read_pl(tmp_path / "best.pl")
    assert line["solution"] == {
        n: list(place.corner) for n, place in places.items() if not place.kind
    }
    assert (tmp_path / "best.PNG").read_bytes().startswith(b"\x89PNG")


def test_a_written_placement_reads_back_as_the_same_design(tmp_path):
    """Cells may lie under c, so it must not come back as a block."""
    circuit = read(tmp_path, pl="p -5 -5 : FS\nc 0 0 : S /FIXED_NI")
    outcome = solve(circuit, pins="offsets")
    again = read(tmp_path, pl=pl_text(circuit, outcome.solution))
    assert again.marks == ["S /FIXED_NI", "FS /FIXED"]
    assert solve(again, pins="offsets") == outcome


def test_one_part_of_a_design_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"give its \.aux file"):
        PROBLEM.read(saved(tmp_path, DESIGN).with_suffix(".nets"))


@pytest.mark.slow
def test_a_study_bounds_the_other_measures():
    study = learn(Placement(fast=100), budget=100, n_jobs=1)
    assert {row["measure"] for row in study.bounds} == {"area", "moves"}
    assert {run.status for run in study.runs} == {"finished"}


def test_area_may_cost_wire_unless_a_subclass_bounds_it():
    class Careful(Placement):
        at_most = {"wire_length": 1.02}

    assert Placement(objective="area").at_most == {"moves": 1.0}
    assert Careful(objective="area").at_most == {"wire_length": 1.02}


@pytest.mark.parametrize(
    ("aux", "pl"),
    [
        ("primary1/primary1.nf.WS02.aux", "primary1/primary1.nf.pl"),
        ("ibm01/ibm01-cu85.aux", "ibm01/ibm01-cu85_Dragon.pl"),
    ],
)
@pytest.mark.slow
def test_published_wire_lengths_are_reproduced(shared_data, aux, pl):
    folder = shared_data / "placement"
    rows = csv.DictReader((folder / "values.csv").read_text().splitlines())
    [value] = [int(row["value"]) for row in rows if pl in row["quantity"]]
    [circuit] = PROBLEM.read(folder / aux)
    solution = {name: place.corner for name, place in read_pl(folder / pl).items()}
    assert wire_length(circuit.with_central_pins().placed(solution)) == value


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_learned_is_legal_and_no_longer_than_capo_on_primary1(shared_data, seed):
    aux = shared_data / "placement" / "primary1" / "primary1.nf.WS02.aux"
    [circuit] = PROBLEM.read(aux)
    outcome = solve(circuit, PROBLEM.heuristics["learned"], seed)
    assert (
        audit(aux, pl_text(circuit, outcome.solution)) == outcome.value["wire_length"] <= 1_014_350
    )
