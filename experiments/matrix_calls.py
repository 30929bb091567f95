"""CPU time of a call with a matrix, and its ratio to the same rule written by hand in numpy."""

import time
import timeit

import numpy as np

from teacher import Formula

GENE = Formula(["away", "home"], matrices=["between"], default="-away", use="choice")
RULES = {
    "row_sum(between) - away": lambda away, home, between: between.sum(axis=1) - away,
    "row_least(between + home) - away": lambda away, home, between: (
        (between + home[:, None]).min(axis=1) - away
    ),
    "0.6 * (row_mean(between) - row_spread(between)) + 0.3 * home - away": (
        lambda away, home, between: (
            0.6 * (between.mean(axis=1) - between.std(axis=1)) + 0.3 * home - away
        )
    ),
    "row_mean(exp(-between)) / away": lambda away, home, between: (
        np.exp(-between).mean(axis=1) / away
    ),
}
SHAPES = [(10, 10), (50, 50), (200, 200), (1000, 1000), (1000, 10), (10, 1000)]


def microseconds(rule, inputs):
    rule(**inputs)
    number = 1 + 500_000 // (inputs["between"].size + 2000)
    timer = timeit.Timer(lambda: rule(**inputs), timer=time.process_time)
    return 1e6 * min(timer.repeat(7, number)) / number


def main():
    rng = np.random.default_rng(0)
    print("| Microseconds |", " | ".join("{} by {}".format(*shape) for shape in SHAPES), "|")
    print("|---" * (len(SHAPES) + 1) + "|")
    for text, by_hand in RULES.items():
        formula, cells = GENE.parse(text), []
        for shape in SHAPES:
            away, home = rng.random((2, shape[0]))
            inputs = {"away": away, "home": home, "between": rng.random(shape)}
            assert np.allclose(formula(**inputs), by_hand(**inputs))
            ours, theirs = microseconds(formula, inputs), microseconds(by_hand, inputs)
            cells.append(f"{ours:.0f} ({ours / theirs:.1f}x)")
        print(f"| `{text}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
