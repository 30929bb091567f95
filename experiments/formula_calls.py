"""The CPU time of a formula's call from Python, beside the same expression written by hand."""

import math
import time
import timeit

import numpy as np

from teacher import Formula

TEXTS = [
    "w / t",
    "w / t - s",
    "w * t - s / (w + t) + 3 * s",
    "w / t * exp(-max(s, 0) / (2 * t)) + 0.1 * w",
]
FLOATS, KEYWORDS = [1.5, 2.5, 3.5], "w=a, t=b, s=c"
ROWS = {
    "`.function`, floats": ("formula.function", "a, b, c", FLOATS),
    "`.function`, floats by keyword": ("formula.function", KEYWORDS, FLOATS),
    "the call, floats": ("formula", KEYWORDS, FLOATS),
    "the call, arrays of 10": ("formula", KEYWORDS, np.ones((3, 10))),
    "the call, 10 whole numbers": ("formula", KEYWORDS, np.ones((3, 10), int)),
    "the call, arrays of 10 and a float `w`": ("formula", KEYWORDS, [1.5, *np.ones((2, 10))]),
    "the call, arrays of 1,000": ("formula", KEYWORDS, np.ones((3, 1000))),
}
CALLS, REPEATS = 1000, 15


def microseconds(functions, arguments, inputs):
    """The least time of each. They take turns, so that a busy machine slows them alike."""
    scope = dict(zip("abc", inputs, strict=True))
    timers = [
        timeit.Timer(f"f({arguments})", timer=time.process_time, globals=scope | {"f": function})
        for function in functions
    ]
    seconds = [[timer.timeit(CALLS) for timer in timers] for _ in range(REPEATS)]
    return np.min(seconds, axis=0) / CALLS * 1e6


def cell(text, form, arguments, inputs):
    formula = Formula(["w", "t", "s"], default=text).default
    is_array = isinstance(inputs[-1], np.ndarray)
    functions = {"exp": np.exp, "max": np.maximum} if is_array else {"exp": math.exp}
    by_hand = eval(f"lambda w, t, s: {text}", functions)
    ours = formula if form == "formula" else formula.function
    own, theirs = microseconds((ours, by_hand), arguments, inputs)
    return f"{own:.2f} ({own / theirs:.1f}x)"


if __name__ == "__main__":
    print("| Microseconds |", " | ".join(f"`{text}`" for text in TEXTS), "|")
    print("|---" * (len(TEXTS) + 1) + "|")
    for label, row in ROWS.items():
        print(f"| {label} |", " | ".join(cell(text, *row) for text in TEXTS), "|")
