import csv
import json
import re

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from problems.branch_and_bound import assert_solved_or_refused, damaged, quick, read
from teacher import InputError
from teacher_problems.test_generation import TestGeneration, read_circuit, reader, simulate
from teacher_problems.test_generation.circuit import KINDS, Netlist, build_circuit
from teacher_problems.test_generation.random_circuits import random_circuit, random_netlist

PROBLEM = TestGeneration()
BASELINE = PROBLEM.space.default
LATCH = "INPUT(a)\nINPUT(b)\nOUTPUT(z)\nq = DFF(d)\nd = NAND(a, z)\nz = NOR(b, n)\nn = NOT(q)\n"
UNKNOWN = 0.5  # so that AND is a minimum, OR a maximum, and NOT is 1 - x


def gate_value(kind, values):
    if "X" in kind:
        value = np.where((values == UNKNOWN).any(axis=0), UNKNOWN, values.sum(axis=0) % 2)
    else:
        value = values.max(axis=0) if "OR" in kind else values.min(axis=0)
    return 1 - value if kind in ("NAND", "NOR", "XNOR", "NOT") else value


def plainly_simulated(netlist, faults, vectors, start):
    """Gate by gate from the faults' names, with an array entry for each, and a last for none."""
    stuck = {}
    for number, fault in enumerate(faults):
        stuck.setdefault(fault[:-3], []).append((number, int(fault[-1])))

    def at(place, values):
        values = values + np.zeros(len(faults) + 1)
        for number, value in stuck.get(place, ()):
            values[number] = value
        return values

    def pin(signal, gate):
        return at(f"{signal}->{gate}", signals[signal])

    state = dict.fromkeys(netlist.flip_flops, UNKNOWN if start == "unknown" else 0)
    detected_at = np.full(len(faults) + 1, -1)
    for time, vector in enumerate(vectors):
        sources = dict(zip(netlist.inputs, map(int, vector), strict=True)) | state
        signals = {name: at(name, value) for name, value in sources.items()}
        for name, (kind, operands) in netlist.gates.items():
            signals[name] = at(name, gate_value(kind, np.array([pin(s, name) for s in operands])))
        for output in (pin(signal, "OUTPUT") for signal in netlist.outputs):
            detected_at[(abs(output - output[-1]) == 1) & (detected_at < 0)] = time
        state = {name: pin(signal, name) for name, signal in netlist.flip_flops.items()}
    return detected_at[:-1].tolist()


@st.composite
def netlists(draw):
    """Any wiring: gates that nothing reads, outputs straight from inputs, no flip-flops."""
    inputs = [f"i{n}" for n in range(draw(st.integers(1, 3)))]
    states = [f"q{n}" for n in range(draw(st.integers(0, 3)))]
    signals, gates = inputs + states, {}
    for number in range(draw(st.integers(0, 12))):
        kind = draw(st.sampled_from(list(KINDS)))
        most = 1 if kind in ("NOT", "BUF") else 4
        operands = st.lists(st.sampled_from(signals), min_size=1, max_size=most, unique=True)
        gates[f"g{number}"] = kind, draw(operands)
        signals = [*signals, f"g{number}"]
    outputs = draw(st.lists(st.sampled_from(signals), min_size=1, max_size=3, unique=True))
    return Netlist(inputs, outputs, {q: draw(st.sampled_from(signals)) for q in states}, gates)


def random_vectors(netlist, count):
    bits = np.random.default_rng(0).choice(["0", "1"], (count, len(netlist.inputs)))
    return list(map("".join, bits))


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@quick
@given(netlists(), st.sampled_from(["unknown", "zero"]))
@example(Netlist("ab", "a", {}, {"x": ("AND", "ab"), "y": ("AND", "xa")}), "zero")
@pytest.mark.slow
def test_the_simulator_agrees_with_a_plain_one(netlist, start):
    circuit, vectors = build_circuit(netlist), random_vectors(netlist, 12)
    expected = plainly_simulated(netlist, circuit.faults, vectors, start)
    assert simulate(circuit, vectors, start).tolist() == expected


@pytest.mark.parametrize(("inputs", "blocks", "start"), [(70, 7, "unknown"), (3, 4, "zero")])
@pytest.mark.slow
def test_a_generated_test_detects_what_it_claims(inputs, blocks, start):
    """The larger circuit has several groups of faults to pack, and two words in a vector."""
    netlist = random_netlist(1, inputs=inputs, blocks=blocks)
    circuit = build_circuit(netlist)
    outcome = TestGeneration(start=start, max_vectors=150).solve(BASELINE, circuit, 0)
    expected = plainly_simulated(netlist, circuit.faults, outcome.solution, start)
    assert simulate(circuit, outcome.solution, start).tolist() == expected
    assert outcome.value["value"] == sum(time >= 0 for time in expected) > len(expected) / 2
    assert outcome.value["vectors"] == len(outcome.solution) == max(expected) + 1 <= 150


@quick
@given(netlists(), st.data())
def test_any_setting_gives_a_true_count_on_any_circuit(netlist, data):
    ends = {name: st.sampled_from([gene.low, gene.high]) for name, gene in PROBLEM.space.items()}
    heuristic = PROBLEM.space.heuristic(data.draw(st.fixed_dictionaries(ends)))
    circuit = build_circuit(netlist)
    outcome = PROBLEM.solve(heuristic, circuit, 0)
    assert outcome.value["value"] == np.sum(simulate(circuit, outcome.solution) >= 0)


@pytest.mark.slow
def test_faults_and_detections_equal_those_of_hope(shared_data):
    oracle = shared_data / "iscas89" / "oracle"
    rows = table(oracle / "values.csv")
    assert len(rows) == 18
    for row in rows:
        name = row["circuit"]
        circuit = read_circuit(oracle.parent / f"{name}.bench")
        vectors = (oracle / row["vector_file"]).read_text().split()[1::2]
        detected_at = simulate(circuit, vectors)
        assert len(circuit.faults) == int(row["collapsed_faults"])
        assert np.sum(detected_at >= 0) == int(row["detected_start_x"])
        assert np.sum(simulate(circuit, vectors, "zero") >= 0) == int(row["detected_start_0"])
        trace = [int(step["newly_detected"]) for step in table(oracle / f"{name}.trace.csv")]
        assert np.bincount(detected_at + 1, minlength=201)[1:].tolist() == trace
        left = (oracle / f"{name}.undetected").read_text().splitlines()
        assert sorted(np.array(circuit.faults)[detected_at < 0]) == sorted(map(str.strip, left))


@pytest.mark.parametrize(("name", "least"), [("s444", 88), ("s1196", 99)])
def test_learned_covers_circuits_that_it_never_saw(shared_data, name, least):
    circuit = read_circuit(shared_data / "iscas89" / f"{name}.bench")
    learned = PROBLEM.space.heuristic(PROBLEM.heuristics["learned"])
    assert (
        np.mean([PROBLEM.solve(learned, circuit, s).value["coverage"] for s in range(10)]) >= least
    )


def test_the_seed_and_each_parameter_steer_the_search():
    circuit = random_circuit(0, inputs=6, blocks=6)
    first = PROBLEM.solve(BASELINE, circuit, 0)
    assert PROBLEM.solve(BASELINE, circuit, 0) == first != PROBLEM.solve(BASELINE, circuit, 1)
    for name, gene in PROBLEM.space.items():
        for end in (gene.low, gene.high):
            assert PROBLEM.solve(PROBLEM.space.heuristic({name: end}), circuit, 0) != first


def test_more_effort_extends_the_same_test():
    circuit = random_circuit(0, inputs=6, blocks=8)
    short, long = (p.solve(BASELINE, circuit, 0) for p in (PROBLEM, PROBLEM.for_solving()))
    assert long.solution[: len(short.solution)] == short.solution
    assert long.value["value"] > short.value["value"]
    assert TestGeneration(effort=1).for_solving().solve(BASELINE, circuit, 0) == short


@pytest.mark.slow
def test_the_search_beats_as_many_random_vectors_as_it_tried():
    netlist = random_netlist(0, inputs=6, blocks=8)
    circuit = build_circuit(netlist)
    found = PROBLEM.solve(BASELINE, circuit, 0).value
    by_chance = np.sum(simulate(circuit, random_vectors(netlist, found["cycles"])) >= 0)
    assert found["value"] > by_chance


def test_a_circuit_that_never_leaves_the_unknown_state_gets_an_empty_test(tmp_path):
    [toggle] = read(PROBLEM, tmp_path, "INPUT(a)\nOUTPUT(q)\nq = DFF(d)\nd = XOR(a, q)\n")
    assert PROBLEM.solve(BASELINE, toggle, 0).solution == []
    assert TestGeneration(start="zero").solve(BASELINE, toggle, 0).value["coverage"] == 100


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LATCH.replace("\n", "\r\n\r\n"),
        "A latch (first draft)\n# 2 inputs\n" + LATCH.replace("\n", " # why\n"),
        LATCH.lower().replace("not", "inv").replace(" ", ""),
        LATCH.replace("(", " ( ").replace(", ", "\t").replace("\n", ";\n"),
        LATCH + "OUTPUT(z)",
    ],
)
def test_other_spellings_read_the_same(tmp_path, text):
    [clean], [other] = read(PROBLEM, tmp_path, LATCH), read(PROBLEM, tmp_path, text)
    assert other.faults == clean.faults
    assert all(map(np.array_equal, other.graph, clean.graph))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: not a .bench circuit"),
        (LATCH.replace("OUTPUT(z)\n", ""), ":1: not a .bench circuit: no line says `OUTPUT"),
        ("OUTPT(d)\n" + LATCH, ":1: expected `INPUT(a)`"),
        (LATCH.replace("NAND", "MUX"), ":5: unknown gate 'MUX'"),
        (LATCH.replace("NOT(q)", "NOT(q, a)"), ":7: a NOT gate cannot have 2 inputs"),
        (
            LATCH.replace("(b, n)", "(B, n)"),
            ":6: B is not an INPUT, and no line defines it; letter",
        ),
        (LATCH + "a = NOT(b)", ":8: a is already defined on line 1"),
        (LATCH.replace("DFF", "BUFF"), ":6: z depends on itself"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(PROBLEM, tmp_path, text)


def test_a_circuit_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_PINS", 5)
    with pytest.raises(InputError, match=":5: the limits are 5 pins"):
        read(PROBLEM, tmp_path, LATCH)


@quick
@given(damaged(LATCH))
def test_a_damaged_file_is_solved_or_refused(tmp_path_factory, text):
    assert_solved_or_refused(PROBLEM, tmp_path_factory.mktemp("damaged"), text)


@pytest.mark.parametrize("vectors", [["0"], ["0x"], ["01", 10], "01"])
def test_bad_vectors_are_refused(tmp_path, vectors):
    with pytest.raises(InputError, match="must be 2 characters, 0 or 1"):
        simulate(*read(PROBLEM, tmp_path, LATCH), vectors)


@pytest.mark.parametrize("option", [{"effort": 0}, {"start": 0}, {"max_vectors": 2.5}])
def test_bad_options_are_refused(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} must be"):
        TestGeneration(**option)


@pytest.mark.parametrize("start", ["unknown", "zero"])
@pytest.mark.slow
def test_solve_saves_the_vectors_and_the_faults_that_they_miss(cli, tmp_path, start):
    """Only a start at zero shows anything of the toggle."""
    file = tmp_path / "c.bench"
    file.write_text(LATCH + "OUTPUT(t)\nt = DFF(u)\nu = XOR(a, t)\nidle = AND(a, b)\n")
    options = "--option", f"start={start}", "--out", "c.vec", "--out", "c.undetected", "--json"
    line = json.loads(cli("solve", "test-generation", file, *options).stdout)
    words, faults = (tmp_path / "c.vec").read_text().split(), read_circuit(file).faults
    assert words[0] == "1:" and words[1::2] == line["solution"]
    times = plainly_simulated(reader.read_bench(file), faults, line["solution"], start)
    missed = [fault for fault, time in zip(faults, times, strict=True) if time < 0]
    assert (tmp_path / "c.undetected").read_text().splitlines() == missed != []


@pytest.mark.slow
def test_the_commands_learn_from_files_and_print_vectors(cli, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "README").write_text("One latch.")
    file = tmp_path / "data" / "latch.bench"
    file.write_text(LATCH)
    options = "--jobs", 1, "--json"
    done = cli("learn", "test-generation", "--data", "data", "--budget", 40, "--out", "s", *options)
    assert set(json.loads(done.stdout)["best"]) == set(PROBLEM.space)
    assert "README" in done.stderr
    for command, using in (("solve", "learned"), ("multistart", "s")):
        line = json.loads(cli(command, "test-generation", file, "--using", using, *options).stdout)
        assert line["value"] == np.sum(simulate(read_circuit(file), line["solution"]) >= 0) > 0
