"""An ordinary irace folder that tunes MiniSat on three families of small generated formulas.

The cost is the number of propagations. irace gets what its guide advises: the solver's defaults
as an initial configuration, log scales, and blocks of one instance from each family.
"""

import itertools
import random
import sys
from pathlib import Path

TRAINING, TEST = 100, 60  # instances of each family

SCENARIO = """\
trainInstancesDir = "./train"
trainInstancesFile = "./train.txt"
blockSize = 3
testInstancesDir = "./test"
configurationsFile = "./default.txt"
maxExperiments = 2000
"""
PARAMETERS = """\
rnd_init      ""               c     (-no-rnd-init, -rnd-init)
rnd_freq      "-rnd-freq="     r     (0, 0.3)
var_decay     "-var-decay="    r     (0.6, 0.999)
cla_decay     "-cla-decay="    r     (0.6, 0.9999)
luby          ""               c     (-luby, -no-luby)
rinc          "-rinc="         r     (1.1, 4)
rfirst        "-rfirst="       i,log (5, 1000)
phase_saving  "-phase-saving=" c     (0, 1, 2)
ccmin_mode    "-ccmin-mode="   c     (0, 1, 2)
elim          ""               c     (-elim, -no-elim)
grow          "-grow="         i     (0, 10)   | elim == "-elim"
cl_lim        "-cl-lim="       i,log (3, 100)  | elim == "-elim"
"""
DEFAULT = """\
rnd_init rnd_freq var_decay cla_decay luby rinc rfirst phase_saving ccmin_mode elim grow cl_lim
-no-rnd-init 0 0.95 0.999 -luby 2 100 2 2 -elim 0 20
"""
RUNNER = """\
#!/bin/sh
seed=$3 instance=$4
shift 4
output=$(minisat -rnd-seed="$seed" "$@" "$instance")
set -- ${output#*propagations}
echo "$2"
"""


def random_3sat(rng, variables=110):
    def clause():
        return [v * rng.choice((1, -1)) for v in rng.sample(range(1, variables + 1), 3)]

    return [clause() for _ in range(round(4.26 * variables))]


def colouring(rng, vertices=55, edges=225, colours=4):
    def has(vertex, colour):
        return 1 + vertex * colours + colour

    pairs = rng.sample(list(itertools.combinations(range(vertices), 2)), edges)
    some = [[has(v, c) for c in range(colours)] for v in range(vertices)]
    return some + [[-has(u, c), -has(v, c)] for u, v in pairs for c in range(colours)]


def parity(rng, variables=70, equations=64):
    """Random equations of three variables modulo 2."""
    clauses = []
    for _ in range(equations):
        chosen, is_odd = rng.sample(range(1, variables + 1), 3), rng.random() < 0.5
        for signs in itertools.product((1, -1), repeat=3):
            if signs.count(-1) % 2 != is_odd:
                clauses.append([sign * v for sign, v in zip(signs, chosen, strict=True)])
    return clauses


FAMILIES = {"3sat": random_3sat, "colouring": colouring, "parity": parity}


def write_folder(folder):
    files = {"scenario.txt": SCENARIO, "parameters.txt": PARAMETERS, "default.txt": DEFAULT}
    files["target-runner"] = RUNNER
    files["train.txt"] = "".join(f"{f}/{n}.cnf\n" for n in range(TRAINING) for f in FAMILIES)
    for part, count in (("train", TRAINING), ("test", TEST)):
        for (family, generate), number in itertools.product(FAMILIES.items(), range(count)):
            name = f"{part}/{family}/{number}.cnf"
            clauses = generate(random.Random(name))
            header = f"p cnf {max(abs(v) for c in clauses for v in c)} {len(clauses)}\n"
            files[name] = header + "".join(f"{' '.join(map(str, c))} 0\n" for c in clauses)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "target-runner").chmod(0o755)


if __name__ == "__main__":
    write_folder(Path(sys.argv[1]))
