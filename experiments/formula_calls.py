"""The time of a formula's call from Python, beside the same expression written by hand."""

import math
import time
import timeit

import numpy as np

from teacher import Formula

TEXTS = ["w / t", "w * t - s / (w + t) + 3 * s", "w / t * exp(-max(s, 0) / (2 * t)) + 0.1 * w"]
ROWS = {
    "`.function`, floats": ("formula.function", "a, b, c", [1.5, 2.5, 3.5]),
    "keywords, floats": ("formula", "w=a, t=b, s=c", [1.5, 2.5, 3.5]),
    "keywords, arrays of 10": ("formula", "w=a, t=b, s=c", np.ones((3, 10))),
    "keywords, arrays of 1,000": ("formula", "w=a, t=b, s=c", np.ones((3, 1000))),
}


def microseconds(function, arguments, inputs):
    scope = {"function": function, **dict(zip("abc", inputs, strict=True))}
    timer = timeit.Timer(f"function({arguments})", timer=time.process_time, globals=scope)
    return min(timer.repeat(repeat=15, number=2000)) / 2000 * 1e6


def cell(text, form, arguments, inputs):
    formula = Formula(["w", "t", "s"], default=text).default
    is_array = isinstance(inputs, np.ndarray)
    functions = {"exp": np.exp, "max": np.maximum} if is_array else {"exp": math.exp}
    by_hand = eval(f"lambda w, t, s: {text}", functions)
    ours = formula if form == "formula" else formula.function
    times = [microseconds(function, arguments, inputs) for function in (ours, by_hand)]
    return "{:.2f} ({:.2f})".format(*times)


if __name__ == "__main__":
    print("| Microseconds |", " | ".join(f"`{text}`" for text in TEXTS), "|")
    print("|---" * (len(TEXTS) + 1) + "|")
    for label, row in ROWS.items():
        print(f"| {label} |", " | ".join(cell(text, *row) for text in TEXTS), "|")
