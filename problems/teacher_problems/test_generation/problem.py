"""Test generation as a problem to learn on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from teacher import Heuristic, InputError, Integer, Outcome, Problem, Real, Space, Subdomain
from teacher_problems.test_generation.circuit import Circuit, build_circuit
from teacher_problems.test_generation.random_circuits import random_circuit
from teacher_problems.test_generation.reader import read_bench
from teacher_problems.test_generation.vectors import as_text, from_text

FAMILIES = {  # name: inputs, blocks, role
    "narrow": (3, 3, "learn"),
    "wide": (12, 4, "learn"),
    "deep": (6, 5, "learn"),
    "small": (5, 3, "test"),
    "large": (16, 9, "test"),
}
SOLVING_EFFORT = 20
VECTORS_A_PIECE = 4
LARGEST_OPTION = 10_000_000


@dataclass(kw_only=True, eq=False)
class TestGeneration(Problem):
    """Input vectors that expose a sequential circuit's stuck-at faults, CRIS-style.

    Parameters
    ----------
    effort
        A factor on `patience`. `"auto"` is 1, and 20 after `for_solving()`.
    start
        `"unknown"`, or `"zero"` for a circuit whose flip-flops have a reset outside the netlist.
    max_vectors
        The longest test.
    """

    effort: int | str = "auto"
    start: str = "unknown"
    max_vectors: int = 100_000

    __test__ = False  # for pytest, which goes by the name
    maximize = True
    objective = "value"
    budget = 2000
    writes = (".vec", ".undetected")
    space = Space(  # the paper's ranges; each default is the middle, rounded down if whole
        {
            "stages": Integer(1, 10, default=5),
            "sensitivity": Integer(1, 40, default=20),
            "survival": Integer(1, 40, default=20),
            "concatenation": Real(0.1, 10, default=5.05),
            "patience": Integer(50, 800, default=425),
            "generations": Integer(1, 20, default=10),
            "splicing": Real(0.1, 1, default=0.55),
        }
    )
    heuristics = {
        # Learned with teacher 0.1.0 (commit 3365d97) by
        # experiments/circuits/generator_protocol.py, with seed 0
        "learned": {
            "stages": 4,
            "sensitivity": 25,
            "survival": 39,
            "concatenation": 9.26639,
            "patience": 746,
            "generations": 3,
            "splicing": 0.501967,
        }
    }

    def __post_init__(self) -> None:
        _check_start(self.start)
        if self.effort != "auto":
            _check_count("effort", self.effort)
        _check_count("max_vectors", self.max_vectors)

    def for_solving(self) -> Self:
        return replace(self, effort=SOLVING_EFFORT) if self.effort == "auto" else self

    def subdomains(self) -> list[Subdomain]:
        return [
            Subdomain(name, partial(random_circuit, inputs=inputs, blocks=blocks), role=role)
            for name, (inputs, blocks, role) in FAMILIES.items()
        ]

    def read(self, path: Path) -> list[Circuit]:
        return [read_circuit(path)]

    def solve(self, heuristic: Heuristic, instance: Circuit, seed: int) -> Outcome:
        from teacher_problems.test_generation.search import Settings, generate
        from teacher_problems.test_generation.simulation import new_simulation

        settings = Settings(
            stages=heuristic["stages"],
            sensitivity=heuristic["sensitivity"] - 1.0,
            length=max(1, round(VECTORS_A_PIECE * heuristic["concatenation"])),
            generations=heuristic["generations"],
            patience=heuristic["patience"] * (1 if self.effort == "auto" else self.effort),
            survival=heuristic["survival"] / 100,
            splicing=float(heuristic["splicing"]),
            max_vectors=self.max_vectors,
        )
        simulation = new_simulation(instance.graph, self.start == "zero")
        test, trials = generate(simulation, settings, seed)
        faults = len(instance.faults)
        detected = faults - int(simulation.left[0])
        measures = {"value": detected, "faults": faults, "coverage": 100 * detected / faults}
        measures |= {"vectors": len(test), "cycles": trials * settings.length}
        return Outcome(measures, solution=as_text(test, instance.graph.inputs))

    def write(self, instance: Circuit, solution: Sequence[str], path: Path) -> None:
        """The vectors, or the faults that they miss, each in the form that HOPE reads."""
        if path.suffix.lower() == ".vec":
            lines = [f"{number}: {vector}" for number, vector in enumerate(solution, start=1)]
        else:
            is_missed = simulate(instance, solution, self.start) < 0
            lines = list(compress(instance.faults, is_missed))
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def read_circuit(path: str | Path) -> Circuit:
    """From an ISCAS `.bench` file."""
    return build_circuit(read_bench(path))


def simulate(circuit: Circuit, vectors: Sequence[str], start: str = "unknown") -> np.ndarray:
    """For each of `circuit.faults`, the index of the first vector that detects it, or -1.

    A vector is a string of 0 and 1, in the order of the circuit's inputs.
    """
    from teacher_problems.test_generation.simulation import advance, new_simulation

    _check_start(start)
    simulation = new_simulation(circuit.graph, start == "zero")
    advance(simulation, from_text(vectors, circuit.graph.inputs), 0)
    return simulation.detected_at


def _check_start(start: str) -> None:
    if start not in ("unknown", "zero"):
        raise InputError(f"start must be unknown or zero, not {start!r}")


def _check_count(name: str, value: object) -> None:
    if type(value) is not int or not 1 <= value <= LARGEST_OPTION:
        raise InputError(
            f"{name} must be a whole number from 1 to {LARGEST_OPTION:,}, not {value!r}"
        )
