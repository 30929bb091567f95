"""Placement as a problem to learn on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from teacher import Heuristic, InputError, Integer, Outcome, Problem, Real, Space, Subdomain
from teacher_problems.placement.bookshelf import read_bookshelf
from teacher_problems.placement.bookshelf_lines import TITLE_LINES
from teacher_problems.placement.circuit import Circuit, Solution, as_solution
from teacher_problems.placement.measures import area, path_excess, wire_length
from teacher_problems.placement.netlists import random_circuit, read_netlist
from teacher_problems.placement.writing import draw, pl_text
from teacher_problems.reading import read_lines

SPACE = Space(  # the paper's P1 to P10
    {
        "vertical_path_weight": Real(0.1, 2.5, default=1.0),
        "vertical_wire_weight": Real(0.1, 2.5, default=1.0),
        "orientation_ratio": Integer(3, 10, default=6),
        "range_limiter": Real(0.33, 2.0, default=1.0),
        "plateau_start": Real(10, 35, default=23),
        "plateau_end": Real(50, 99, default=81),
        "cooling_end": Real(100, 150, default=125),
        "stop": Real(130, 180, default=155),
        "critical_acceptance": Real(0.29, 0.59, default=0.44),
        "turn_off_acceptance": Real(0.01, 0.12, default=0.06),
    }
)
PAPER = 0.958, 0.232, 10, 1.30, 10.04, 63.70, 125.55, 147.99, 0.333, 0.112
# Learned with teacher 0.1.0 (commit 3365d97) by
# experiments/circuits/timberwolf.py, with seed 1, as was the next.
LEARNED = 1.2664, 0.88347, 7, 1.10235, 14.0282, 88.519, 138.265, 154.0816, 0.482736, 0.085179
COMPACT = 1.61668, 0.44987, 6, 1.10878, 16.4154, 97.5163, 135.419, 157.4121, 0.412964, 0.054174
BOUNDED = {"wire_length": ("area", "moves"), "area": ("moves",)}  # for each objective
GENERATED = [  # cells, fast-n and role
    (150, 5, "learn"),
    (400, 5, "learn"),
    (900, 10, "learn"),
    (250, 1, "test"),
    (2000, 10, "test"),
]


@dataclass(kw_only=True, eq=False)
class Placement(Problem):
    """Place standard cells in rows by TimberWolf-style annealing.

    Parameters
    ----------
    fast
        TimberWolf's fast-n, which divides the number of moves. By default each circuit has its own,
        which is 1 for one from a file.
    pins
        `"centres"` puts each pin at its cell's centre. `"offsets"` puts it where the file says.
    objective
        `"wire_length"`, at no more area or moves than the baseline's. Or `"area"`, at no more
        moves, as in the paper. Or several of these three measures, for a front.
    """

    fast: float | None = None
    pins: str = "centres"
    objective: str | Sequence[str] = "wire_length"

    space = SPACE
    budget = 1000
    writes = (".pl", ".png", ".svg", ".pdf")
    heuristics = {
        "paper": dict(zip(SPACE, PAPER, strict=True)),
        "learned": dict(zip(SPACE, LEARNED, strict=True)),
        "compact": dict(zip(SPACE, COMPACT, strict=True)),
    }

    def __post_init__(self) -> None:
        if self.fast is not None and not (
            isinstance(self.fast, int | float) and 0.01 <= self.fast <= 100
        ):
            raise InputError(f"fast must be a number from 0.01 to 100, not {self.fast!r}")
        if self.pins not in ("centres", "offsets"):
            raise InputError(f"pins must be centres or offsets, not {self.pins!r}")
        if isinstance(self.objective, list | tuple):
            return
        if self.objective not in ("wire_length", "area"):
            raise InputError(f"objective must be wire_length or area, not {self.objective!r}")
        self.at_most = self.at_most or dict.fromkeys(BOUNDED[self.objective], 1.0)

    def subdomains(self) -> list[Subdomain]:
        return [
            Subdomain(
                f"cells{cells}-fast{self.fast or fast:g}",
                [random_circuit(cells, seed=cells)._replace(fast=fast)],
                role=role,
            )
            for cells, fast, role in GENERATED
        ]

    def solve(self, heuristic: Heuristic, instance: Circuit, seed: int) -> Outcome:
        from teacher_problems.placement.placing import place

        circuit = self._as_chosen(instance)
        if not (found := place(circuit, heuristic, seed)):
            return Outcome(status="unsolved", error="the cells could not be shared among the rows")
        placed = circuit.moved(found.corners, found.is_mirrored)
        measures = {"wire_length": wire_length(placed), "area": area(placed), "moves": found.moves}
        if placed.paths:
            measures["path_excess"] = path_excess(placed, placed.paths)
        return Outcome(measures, as_solution(circuit, found.corners, found.is_mirrored))

    def read(self, path: Path) -> list[Circuit]:
        lines = read_lines(path)
        for line in lines[:TITLE_LINES]:
            if line.keyword.startswith("rowbasedplacement"):
                return [read_bookshelf(line)]
            if line.keyword == "ucla":
                raise line.error("this is one part of a Bookshelf design; give its .aux file")
        return [read_netlist(lines)]

    def write(self, instance: Circuit, solution: Solution, path: Path) -> None:
        if path.suffix.lower() == ".pl":
            path.write_text(pl_text(instance, solution), encoding="utf-8")
        else:
            draw(self._as_chosen(instance), solution).savefig(path)

    def _as_chosen(self, circuit: Circuit) -> Circuit:
        circuit = circuit._replace(fast=self.fast or circuit.fast)
        return circuit if self.pins == "offsets" else circuit.with_central_pins()
