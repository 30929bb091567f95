"""The fault simulator against HOPE 2.0: CPU time side by side, and HOPE's count for our tests."""

import argparse
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from teacher_problems.test_generation import TestGeneration, read_circuit, simulate


def hope(program, file, vectors):
    """The faults, the faults detected, and the CPU seconds of the whole process."""
    with tempfile.TemporaryDirectory() as folder:
        lines = (f"{number}: {vector}\n" for number, vector in enumerate(vectors, start=1))
        Path(folder, "test").write_text("".join(lines))
        Path(folder, "c.bench").symlink_to(file.resolve())
        command = [program.resolve(), "-t", "test", "c.bench"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        # HOPE's exit status is whatever its last call left behind.
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    faults, detected = re.findall(r"(?:collapsed|of detected) faults\s*: (\d+)", done.stdout)
    return int(faults), int(detected), seconds


def race(program, file, length, seed):
    """Seconds to read and to simulate: HOPE's two, then ours. Its reading is a run of a vector."""
    started = time.process_time()
    circuit = read_circuit(file)
    reading = time.process_time() - started
    bits = np.random.default_rng(seed).choice(["0", "1"], (length, circuit.graph.inputs))
    vectors = list(map("".join, bits))
    started = time.process_time()
    detected_at = simulate(circuit, vectors)
    simulating = time.process_time() - started
    *counts, whole = hope(program, file, vectors)
    assert counts == [len(circuit.faults), (detected_at >= 0).sum()]
    *_, its_reading = hope(program, file, vectors[:1])
    return its_reading, whole - its_reading, reading, simulating


def print_speeds(program, files, length, seeds):
    print("| circuit | HOPE, read + simulate (ms) | ours | times as fast | with reading |")
    print("|---|---|---|---|---|")
    for file in files:
        race(program, file, 1, 0)  # loads the kernels
        times = 1000 * np.array([race(program, file, length, seed) for seed in range(seeds)])
        theirs, ours = times[:, :2], times[:, 2:]
        cells = ["{:,.0f} + {:,.0f}".format(*np.median(part, axis=0)) for part in (theirs, ours)]
        for ratios in (theirs[:, 1] / ours[:, 1], theirs.sum(axis=1) / ours.sum(axis=1)):
            cells.append(f"{np.median(ratios):.1f} ({ratios.min():.1f} to {ratios.max():.1f})")
        print("|", " | ".join([file.stem, *cells]), "|", flush=True)


def print_recounts(program, files):
    problem = TestGeneration().for_solving()
    learned = problem.space.heuristic(problem.heuristics["learned"])
    problem.solve(learned, problem.subdomains()[0].instances(0), 0)  # loads the kernels
    print("| circuit | faults | detected | by HOPE's count | coverage (%) | vectors | seconds |")
    print("|---|---|---|---|---|---|---|")
    for file in files:
        circuit, started = read_circuit(file), time.process_time()
        outcome = problem.solve(learned, circuit, 0)
        seconds, found = time.process_time() - started, outcome.value
        _, detected, _ = hope(program, file, outcome.solution)
        cells = [f"{count:,}" for count in (found["faults"], found["value"], detected)]
        cells += f"{found['coverage']:.1f}", f"{found['vectors']:,}", f"{seconds:.2f}"
        print("|", " | ".join([file.stem, *cells]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="HOPE's executable")
    parser.add_argument("files", type=Path, nargs="+", help=".bench circuits")
    parser.add_argument("--vectors", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=7)
    parser.add_argument("--recount", action="store_true", help="of tests that `learned` generates")
    arguments = parser.parse_args()
    if arguments.recount:
        print_recounts(arguments.program, arguments.files)
    else:
        print_speeds(arguments.program, arguments.files, arguments.vectors, arguments.seeds)
