"""The ISCAS'89 circuits as subdomains of test generation, from the folder given as `--data`."""

from pathlib import Path

from teacher import Subdomain
from teacher_problems.test_generation import TestGeneration, read_circuit

LEARN = ["s382", "s526", "s641", "s820", "s1423"]
PICK = ["s298", "s344", "s386", "s953", "s1488"]
LARGE = ["s5378", "s35932"]
HELD_OUT = ["s27", "s420.1", "s444", "s510", "s838.1", "s1196", *LARGE]


class Iscas89(TestGeneration):
    heuristics = {}  # the study that finds `learned` must not know it

    def __init__(self, data, names, picking=()):
        super().__init__()
        self.roles = dict.fromkeys(names, "learn") | dict.fromkeys(picking, "pick")
        self.circuits = {name: read_circuit(data / f"{name}.bench") for name in self.roles}

    def subdomains(self):
        return [Subdomain(n, [self.circuits[n]], role=role) for n, role in self.roles.items()]


def add_options(parser):
    parser.add_argument("--data", type=Path, required=True, help="a folder of .bench files")
    parser.add_argument("--jobs", type=int, default=-1)
