"""The plot of how restarts' values are distributed."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from teacher.formatting import p_value
from teacher.multistart.fitting import finite_values, goodness_of_fit
from teacher.report.plots import style
from teacher.report.plots.style import FAINT, GROUP, HELD_OUT, INK, MUTED, PICK

_LINES = {
    "GEV": (PICK, "-"),
    "Gumbel": (HELD_OUT, "-"),
    "normal": (INK, "--"),
    "lognormal": (GROUP, ":"),
    "exponential": (MUTED, "-."),
}
_MOST_BARS = 40


def fits(values: Any, ax: Axes | None = None, *, maximize: bool = False) -> Axes:
    """A histogram of the values, with the counts that each fitted distribution expects."""
    ax, sample = style.prepared(ax, "y"), finite_values(values)
    if not (table := goodness_of_fit(sample, maximize=maximize)):
        return style.nothing(ax, "too few different values")
    edges = _edges(sample)
    ax.hist(sample, edges.tolist(), color=FAINT, edgecolor=MUTED, linewidth=0.5)
    middles = edges[:-1] + np.diff(edges) / 2
    for fit in table:
        color, line = _LINES[fit.name]
        label = fit.name if fit.p_value is None else f"{fit.name}, p {p_value(fit.p_value)}"
        ax.plot(middles, len(sample) * fit.chances(edges), line, color=color, label=label)
    ax.set_xlabel("value", fontsize=9)
    ax.set_ylabel("restarts", fontsize=9)
    style.legend(ax, columns=3)
    return ax


def _edges(sample: np.ndarray) -> np.ndarray:
    """Whole numbers get bars of whole width, or some bars would hold more of them than others."""
    low, high = sample.min(), sample.max()
    bars = min(_MOST_BARS, int(np.sqrt(len(sample))) + 1)
    if (sample % 1).any():
        return np.linspace(low, high, bars + 1)
    width = np.ceil((high - low + 1) / bars)
    return low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1)
