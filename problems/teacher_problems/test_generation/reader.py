"""ISCAS `.bench` netlists."""

import re
import reprlib
from pathlib import Path

from teacher import InputError, read_text
from teacher_problems.reading import Line
from teacher_problems.test_generation.circuit import KINDS, Netlist

MAX_PINS = 500_000
MAX_FLIP_FLOPS = 20_000  # every fault has a state of its own

_NAME = r'[^\s(),;="]+'
_PORT = re.compile(rf"(INPUT|OUTPUT)\s*\(\s*({_NAME})\s*\)", re.IGNORECASE)
_GATE = re.compile(rf"({_NAME})\s*=\s*(\w+)\s*\(([^()=]*)\)")
_OTHER_SPELLINGS = {"BUFF": "BUF", "INV": "NOT"}

Gates = dict[str, tuple[str, list[str]]]


def read_bench(path: str | Path) -> Netlist:
    path = Path(path)
    defined: dict[str, Line] = {}
    used: dict[str, Line] = {}
    inputs, outputs, flip_flops, pins = [], [], {}, 0
    gates: Gates = {}
    for line in _statements(path):
        kind, name, operands = _parse(line)
        if kind != "OUTPUT" and defined.setdefault(name, line) is not line:
            raise line.error(f"{name} is already defined on line {defined[name].position}")
        for signal in operands:
            used.setdefault(signal, line)
        if kind == "INPUT":
            inputs.append(name)
        elif kind == "OUTPUT":
            outputs.append(name)
        elif kind == "DFF":
            flip_flops[name] = operands[0]
        else:
            gates[name] = kind, operands
        pins += len(operands) or 1
        if pins > MAX_PINS or len(flip_flops) > MAX_FLIP_FLOPS:
            raise line.error(f"the limits are {MAX_PINS:,} pins and {MAX_FLIP_FLOPS:,} flip-flops")
    for signal, line in used.items():
        if signal not in defined:
            twin = next((name for name in defined if name.lower() == signal.lower()), None)
            hint = f"; letter case matters, and there is a {twin}" if twin else ""
            raise line.error(f"{signal} is not an INPUT, and no line defines it{hint}")
    if not inputs or not outputs:
        missing = "OUTPUT" if inputs else "INPUT"
        raise InputError(f"{path}:1: not a .bench circuit: no line says `{missing}(name)`")
    ordered = _inputs_first(gates, [*outputs, *flip_flops.values(), *gates], defined)
    return Netlist(inputs, list(dict.fromkeys(outputs)), flip_flops, ordered)


def _statements(path: Path) -> list[Line]:
    """Each as a line of one field, without comments, and without a title above the first."""
    texts = (text.partition("#")[0].strip().strip(",;\t ") for text in read_text(path).split("\n"))
    lines = [Line(path, position, [text]) for position, text in enumerate(texts, start=1) if text]
    is_statement = re.compile(r"=|^\W*(in|out)put\b|^\w+\(\S+\)$", re.IGNORECASE).search
    return lines[next((i for i, line in enumerate(lines) if is_statement(line.fields[0])), 0) :]


def _parse(line: Line) -> tuple[str, str, list[str]]:
    """The kind of statement, the signal that it names, and the signals that it reads."""
    [text] = line.fields
    if port := _PORT.fullmatch(text):
        kind = port[1].upper()
        return kind, port[2], [port[2]] if kind == "OUTPUT" else []
    if not (gate := _GATE.fullmatch(text)):
        forms = "`INPUT(a)`, `OUTPUT(z)` or `z = GATE(a, b)`"
        raise line.error(f"expected {forms}, found {reprlib.repr(text)}")
    kind, operands = gate[2].upper(), re.findall(_NAME, gate[3])
    kind = _OTHER_SPELLINGS.get(kind, kind)
    if kind not in KINDS and kind != "DFF":
        raise line.error(f"unknown gate {reprlib.repr(gate[2])}; use {', '.join(KINDS)} or DFF")
    if not operands or (kind in ("NOT", "BUF", "DFF") and len(operands) > 1):
        raise line.error(f"a {kind} gate cannot have {len(operands)} inputs")
    return kind, gate[1], operands


def _inputs_first(gates: Gates, roots: list[str], lines: dict[str, Line]) -> Gates:
    """Depth first, which keeps few signals alive at a time and so suits the processor's cache."""
    ordered: Gates = {}
    entered = set()
    stack = [(name, False) for name in reversed(roots)]
    while stack:
        name, is_ready = stack.pop()
        if is_ready:
            ordered[name] = gates[name]
        elif name in gates and name not in ordered:
            if name in entered:
                raise lines[name].error(f"{name} depends on itself with no flip-flop in between")
            entered.add(name)
            stack.append((name, True))
            stack += [(operand, False) for operand in reversed(gates[name][1])]
    return ordered
