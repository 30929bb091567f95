"""Wire length and CPU time against graywolf, TimberWolf's descendant, on the same rows and pads.

graywolf goes first, at its default effort, because it chooses its own rows and moves the pads to
suit its placement. We then get the pads where it left them, and its rows at the length of its
longest. Its runs are kept in `--cache`, since the largest takes minutes. Prints a Markdown table.
"""

import argparse
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
from placement_circuits import FILES, add_data_option, read_circuit

from teacher_problems.placement import Placement, Rows, random_circuit, wire_length

SEEDS = {"biomed": 1, "ibm01": 1, "industry2": 1}  # and 5 for the others
SETTINGS = """RULES
    layer metal1 0.07 0.03 horizontal
    layer metal2 0.07 0.03 vertical
    via via12 metal1 metal2
    width metal1 5
    width metal2 5
    width via12 5
    spacing metal1 metal1 5
    spacing metal2 metal2 5
ENDRULES
TWMC*chip.aspect.ratio : 1.0
*vertical_wire_weight : 1.0
*vertical_path_weight : 1.0
*rowSep : {separation}
*random.seed : {seed}
TWSC*feedThruWidth : 10 layer 1
"""


def cel_text(circuit):
    nets = [set() for _ in circuit.names]
    for net, node in zip(circuit.pin_nets, circuit.pin_nodes, strict=True):
        nets[node].add(net)
    lines = []
    for node, (w, h) in enumerate(circuit.sizes.astype(int)):
        if node < circuit.cells:
            box = f"left {-(w // 2)} right {w - w // 2} bottom {-(h // 2)} top {h - h // 2}"
            lines += [f"cell {node + 1} node{node}", box]
        else:
            lines += [f"pad {node + 1} name node{node}", "corners 4 -5 -5 -5 5 5 5 5 -5"]
        lines += [f"pin name p{net} signal n{net} layer 1 0 0" for net in sorted(nets[node])]
    return "\n".join(lines) + "\n"


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run_graywolf(circuit, seed, folder):
    """The circuit as graywolf placed it, in graywolf's rows, and the CPU seconds that took."""
    rows = circuit.rows
    separation = (rows.bottom[1] - rows.bottom[0]) / rows.height[0] - 1
    if not (folder / "seconds").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "chip.cel").write_text(cel_text(circuit))
        (folder / "chip.par").write_text(SETTINGS.format(separation=separation, seed=seed))
        start = children_seconds()
        subprocess.run(["graywolf", "-n", "chip"], cwd=folder, check=True, capture_output=True)
        (folder / "seconds").write_text(str(children_seconds() - start))
    assert (folder / "chip.cel").read_text() == cel_text(circuit), f"{folder} is another circuit's"
    lines = map(str.split, (folder / "chip.pl1").read_text().splitlines())
    found = {name: box[:4] for name, *box in lines}
    boxes = np.array([found[f"node{node}"] for node in range(len(circuit.names))], float)
    cells = boxes[: circuit.cells]
    bottoms, left, right = np.unique(cells[:, 1]), cells[:, 0].min(), cells[:, 2].max()
    each = np.ones(len(bottoms), int)
    rows = Rows(left * each, bottoms, rows.height[0] * each, int(right - left) * each, 1.0)
    placed = circuit._replace(corners=boxes[:, :2], sizes=boxes[:, 2:] - boxes[:, :2], rows=rows)
    return placed, float((folder / "seconds").read_text())


def run_ours(circuit, name, fast, seed):
    problem = Placement(fast=fast)
    heuristic = problem.space.heuristic(problem.heuristics.get(name, {}))
    start = time.process_time()
    outcome = problem.solve(heuristic, circuit, seed)
    return outcome.value["wire_length"], time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--cache", type=Path, default=Path("runs/graywolf"))
    parser.add_argument("--circuits", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--using", nargs="+", default=["baseline", "learned"])
    parser.add_argument("--fast", type=float, default=1, help="ours; graywolf's stays 1")
    options = parser.parse_args()
    run_ours(random_circuit(20, 0), "baseline", 100, 0)  # loads the kernel
    ours = "".join(f" {name}: wire (worst seed) | CPU s |" for name in options.using)
    print(f"| circuit | cells | seeds | graywolf: wire | CPU s |{ours}")
    print("|---" * (5 + 2 * len(options.using)) + "|")
    for name in options.circuits:
        circuit, results = read_circuit(options.data, name), []
        for seed in range(1, SEEDS.get(name, 5) + 1):
            placed, seconds = run_graywolf(circuit, seed, options.cache / f"{name}-{seed}")
            runs = [run_ours(placed, using, options.fast, seed) for using in options.using]
            results.append([(wire_length(placed), seconds), *runs])
        wires, seconds = np.array(results).T
        row = [name, f"{circuit.cells:,}", str(len(results)), f"{wires[0].mean():,.0f}"]
        row.append(f"{seconds[0].mean():.1f}")
        for wire, own in zip(wires[1:], seconds[1:], strict=True):
            row.append(f"{wire.sum() / wires[0].sum() - 1:+.1%} ({max(wire / wires[0]) - 1:+.1%})")
            row.append(f"{own.mean():.2f}")
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
