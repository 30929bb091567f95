"""Random conditions, evaluated by R and by the rules that we make of them. It needs `Rscript`."""

import itertools
import random
import re
import tempfile
from pathlib import Path

from reading import ask_r, write_table

from teacher.external.irace.genes import draft_of
from teacher.external.irace.parameters import read_parameters

COUNT = 2000
CONDITIONS = """
kinds <- c("character", "character", "numeric", "numeric")
grid <- read.table(arguments[1], header = TRUE, colClasses = kinds)
for (line in readLines(arguments[2]))
  say(as.integer(rep_len(suppressWarnings(eval(str2lang(line), grid)), nrow(grid))))
"""
PARAMETERS = """
a   "" c (1, 1.0, 10, x, 1e+05)
b.c "" o (1, TRUE, x)
n   "" i (0, 10)
x   "" r (0, 1)
[forbidden]
"""
GRID = {"a": ["1", "1.0", "10", "x", "1e+05"], "b.c": ["1", "TRUE", "x"]}
GRID |= {"n": [0, 1, 10], "x": [0, 0.5]}
GRAMMAR = {
    "L": ["C", "C", "C", "L & L", "L | L", "!L", "(L)", "!(L)"],
    "C": ["N O N", "N O N", "S O K", "K O S", "S E S", "V E K", "S %in% M", "V %in% M",
          "(N) %in% 0:2", "is.na(S)", "is.na(V)"],
    "N": ["V", "V", "V", "2", "0.5", "as.numeric(S)", "N + N", "N - N", "N * V", "V / V", "-N",
          "V ^ 2", "V %% 3", "floor(V)", "(L)"],
    "K": ["1", "1.0", "5", "100000", "100000L", "'x'", '"1.0"', "'10'", "TRUE", "-1", "0.5"],
    "M": ["c(K)", "c(K, K)", "c(K, K, K)", "1:10", "K"],
    "O": ["==", "!=", "<", "<=", ">", ">="], "E": ["==", "!="], "S": ["a", "b.c"], "V": ["n", "x"],
}  # fmt: skip


def grown(text, rng, depth=0):
    def part(found):
        return grown(rng.choice(GRAMMAR[found[0]][: 3 if depth > 5 else None]), rng, depth + 1)

    return re.sub(r"\b[A-Z]\b", part, text)


def main(scratch):
    rng = random.Random(1)
    texts = [grown("L", rng) for _ in range(COUNT)]
    rows = itertools.product(*([*values, None] for values in GRID.values()))
    grid = [{n: v for n, v in zip(GRID, row, strict=True) if v is not None} for row in rows]
    write_table(scratch / "grid.txt", list(GRID), grid)
    (scratch / "rules.txt").write_text("\n".join(texts) + "\n")
    (scratch / "parameters.txt").write_text(PARAMETERS + "\n".join(texts))
    rules = draft_of(read_parameters(scratch / "parameters.txt")).forbidden
    truths = ask_r(CONDITIONS, scratch / "grid.txt", scratch / "rules.txt")
    differing = [
        text
        for text, (_, rule), truth in zip(texts, rules, truths, strict=True)
        if ["NA" if v is None else str(int(v)) for v in map(rule.value, grid)] != truth
    ]
    print(f"{len(differing)} of {COUNT} conditions differ on some of {len(grid)} settings")
    print(*sorted(differing, key=len)[:10], sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
