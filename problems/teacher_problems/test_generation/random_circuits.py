"""Random circuits made of what makes real ones hard to test: counters, controllers, registers."""

import random

from teacher_problems.test_generation.circuit import Circuit, Netlist, build_circuit


def random_circuit(seed: int, *, inputs: int, blocks: int) -> Circuit:
    """A sequential circuit with so many primary inputs and blocks of logic."""
    return build_circuit(random_netlist(seed, inputs=inputs, blocks=blocks))


def random_netlist(seed: int, *, inputs: int, blocks: int) -> Netlist:
    """A reset and `inputs` other inputs. Each block is steered by those and by earlier blocks."""
    design = _Design(random.Random(seed), [f"in{number}" for number in range(inputs)])
    kinds = [design.controller, design.counter, design.shift_register]
    outputs = []
    for block in range(blocks):
        state = [f"q{block}_{bit}" for bit in range(design.rng.randint(6, 8))]
        next_state = kinds[block % len(kinds)](state)
        for name, signal in zip(state, next_state, strict=True):
            design.flip_flops[name] = design.gate("AND", signal, "running")
        outputs.append(design.gate("XOR", state[-1], design.term(state[:-1], 2)))
        design.conditions += state[0], design.term(state, 2)
    return Netlist(["reset", *design.inputs], outputs, design.flip_flops, design.gates)


class _Design:
    def __init__(self, rng: random.Random, inputs: list[str]) -> None:
        self.rng, self.inputs = rng, inputs
        self.conditions = list(inputs)  # the signals that may steer a block
        self.flip_flops: dict[str, str] = {}
        self.gates: dict[str, tuple[str, tuple[str, ...]]] = {"running": ("NOT", ("reset",))}

    def controller(self, state: list[str]) -> list[str]:
        """Each bit toggles on a few combinations of the state and the conditions."""
        toggles = (
            [self.gate("AND", self.term(state, 2), self.condition()) for _ in range(2)]
            for _ in state
        )
        return [
            self.gate("XOR", bit, self.gate("OR", *terms, self.term(self.inputs, 4)))
            for bit, terms in zip(state, toggles, strict=True)
        ]

    def counter(self, state: list[str]) -> list[str]:
        carry, is_kept = self.condition(), self.gate("NOT", self.condition())
        next_state: list[str] = []
        for bit in state:
            if next_state:
                carry = self.gate("AND", carry, state[len(next_state) - 1])
            next_state.append(self.gate("AND", self.gate("XOR", bit, carry), is_kept))
        return next_state

    def shift_register(self, state: list[str]) -> list[str]:
        shifts = self.condition()
        holds, earlier = self.gate("NOT", shifts), [self.rng.choice(self.conditions), *state[:-1]]
        return [
            self.gate("NAND", self.gate("NAND", bit, holds), self.gate("NAND", before, shifts))
            for bit, before in zip(state, earlier, strict=True)
        ]

    def condition(self) -> str:
        return self.gate("AND", self.term(self.inputs, 1), self.term(self.conditions[-4:], 1))

    def term(self, signals: list[str], size: int) -> str:
        """True for one combination of values of `size` of the signals."""
        chosen = self.rng.sample(signals, min(size, len(signals)))
        return self.gate("AND", *(self.gate(self.rng.choice(["BUF", "NOT"]), s) for s in chosen))

    def gate(self, kind: str, *operands: str) -> str:
        name = f"g{len(self.gates)}"
        self.gates[name] = kind, operands
        return name
