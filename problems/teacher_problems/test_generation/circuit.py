"""A netlist as a graph of two-input AND gates, with its collapsed stuck-at faults."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

# Each gate is an AND or an XOR, and may invert its inputs and its output.
KINDS = {
    "AND": ("and", 0, 0),
    "NAND": ("and", 0, 1),
    "OR": ("and", 1, 1),
    "NOR": ("and", 1, 0),
    "BUF": ("and", 0, 0),
    "NOT": ("and", 0, 1),
    "XOR": ("xor", 0, 0),
    "XNOR": ("xor", 0, 1),
}


class Netlist(NamedTuple):
    inputs: Sequence[str]
    outputs: Sequence[str]
    flip_flops: Mapping[str, str]  # each one's input
    gates: Mapping[str, tuple[str, Sequence[str]]]  # kind and inputs; a gate follows its inputs


class Graph(NamedTuple):
    """Its nodes, in order: inputs, flip-flops, gates by level, outputs, inputs of flip-flops.

    A literal is twice a node's number, plus 1 for its inverse. A fault's site is four times a
    node's number, plus 0 or 1 for that operand stuck at 1, or 2 or 3 for the node stuck at 0 or 1.
    """

    inputs: int
    flip_flops: int
    outputs: int
    operands: np.ndarray  # for each node, the two literals that it is the AND of
    levels: np.ndarray  # for each node; 0 for inputs and flip-flops
    readers: np.ndarray  # those of node n are from first_reader[n] up to first_reader[n + 1]
    first_reader: np.ndarray
    sites: np.ndarray  # for each fault


class Circuit(NamedTuple):
    graph: Graph
    faults: list[str]  # `a /1` is signal a stuck at 1; `a->b /1` is only its branch into b


def build_circuit(netlist: Netlist) -> Circuit:
    """Faults are collapsed by equivalence, as in HOPE, and never across a flip-flop."""
    builder = _Builder(netlist)
    for node, name in enumerate([*netlist.inputs, *netlist.flip_flops]):
        builder.define(name, 2 * node, is_own=False)
    for name, (kind, operands) in netlist.gates.items():
        builder.add_gate(name, kind, operands)
    for signal in netlist.outputs:
        builder.branch(signal, "OUTPUT")
    for name, signal in netlist.flip_flops.items():
        builder.branch(signal, name)
    return Circuit(_by_level(builder, netlist), builder.faults)


class _Builder:
    def __init__(self, netlist: Netlist) -> None:
        self.readers = Counter(name for _, operands in netlist.gates.values() for name in operands)
        self.readers.update([*netlist.outputs, *netlist.flip_flops.values()])
        self.literals: dict[str, int] = {}
        self.unshared: set[str] = set()  # signals that have a gate's node to themselves
        self.levels = [0] * (len(netlist.inputs) + len(netlist.flip_flops))
        self.operands = [(0, 0)] * len(self.levels)
        self.faults: list[str] = []
        self.sites: list[int] = []

    def define(self, signal: str, literal: int, is_own: bool) -> None:
        if self.readers[signal] > 1:
            literal = self.stuck(literal if is_own else self.both(literal, literal), signal)
        elif is_own:
            self.unshared.add(signal)
        self.literals[signal] = literal

    def add_gate(self, name: str, kind: str, operands: Sequence[str]) -> None:
        operation, inverts_inputs, inverts_output = KINDS[kind]
        if len(operands) == 1:  # no node, and no fault that its reader does not have
            literal = self.literals[operands[0]] ^ inverts_inputs
        elif operation == "xor":
            literal = reduce(self.differ, [self.branch(signal, name) for signal in operands])
        else:
            literal = self.conjunction(name, operands, inverts_inputs)
        is_own = len(operands) > 1 or operands[0] in self.unshared
        self.define(name, literal ^ inverts_output, is_own)

    def conjunction(self, name: str, operands: Sequence[str], inverts: int) -> int:
        """An input stuck at the controlling value is left out: it equals the output stuck."""
        pins = deque((self.literals[signal] ^ inverts, signal) for signal in operands)
        while len(pins) > 1:
            pair = pins.popleft(), pins.popleft()
            literal = self.both(pair[0][0], pair[1][0])
            for side, (_, signal) in enumerate(pair):
                if signal:
                    self.faults.append(f"{self.pin_name(signal, name)} /{1 ^ inverts}")
                    self.sites.append(2 * literal + side)
            pins.append((literal, ""))
        return literal

    def branch(self, signal: str, reader: str) -> int:
        literal = self.literals[signal]
        return self.stuck(self.both(literal, literal), self.pin_name(signal, reader))

    def pin_name(self, signal: str, reader: str) -> str:
        return f"{signal}->{reader}" if self.readers[signal] > 1 else signal

    def stuck(self, literal: int, name: str) -> int:
        self.faults += f"{name} /0", f"{name} /1"
        site = 4 * (literal >> 1) + 2 + (literal & 1)
        self.sites += site, site ^ 1
        return literal

    def both(self, first: int, second: int) -> int:
        self.operands.append((first, second))
        self.levels.append(1 + max(self.levels[first >> 1], self.levels[second >> 1]))
        return 2 * len(self.levels) - 2

    def differ(self, first: int, second: int) -> int:
        return self.both(self.both(first, second) ^ 1, self.both(first ^ 1, second ^ 1) ^ 1)


def _by_level(builder: _Builder, netlist: Netlist) -> Graph:
    """Gates of one level do not wait for each other, which doubles the speed of a pass."""
    inputs, flip_flops, outputs = map(len, (netlist.inputs, netlist.flip_flops, netlist.outputs))
    levels, sites = np.array(builder.levels), np.array(builder.sites)
    levels[-outputs - flip_flops :] = levels.max() + 1  # after a gate that nothing reads, too
    order = levels.argsort(kind="stable")
    nodes, operands = order.argsort(), np.array(builder.operands)[order]
    operands, sites = 2 * nodes[operands >> 1] + (operands & 1), 4 * nodes[sites >> 2] + (sites & 3)
    gates = np.arange(inputs + flip_flops, len(nodes))[:, None]
    read, readers = np.divmod(
        np.unique((operands[gates[:, 0]] >> 1) * len(nodes) + gates), len(nodes)
    )
    first_reader = read.searchsorted(np.arange(len(nodes) + 1))
    tables = operands, levels[order], readers, first_reader, sites
    return Graph(inputs, flip_flops, outputs, *(table.astype(np.uint32) for table in tables))
